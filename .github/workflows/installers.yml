# Build each installer on its own system, install it as a user would, and run the self-test.
name: Installers

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  installer:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: linux, runner: ubuntu-24.04 }
          - { system: windows, runner: windows-2025 }
          - { system: macos, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none

      - name: Install what a Linux desktop has
        if: matrix.system == 'linux'
        run: >-
          sudo apt-get update && sudo apt-get install -y xvfb libegl1 libgl1 libfontconfig1 libdbus-1-3
          libx11-xcb1 libxcb-randr0 libxcb-render0 libxcb-shape0 libxcb-shm0 libxcb-sync1 libxcb-xfixes0 libxcb-xkb1
      - name: Install NSIS
        if: matrix.system == 'windows'
        run: |
          choco install nsis --yes --no-progress
          Add-Content $env:GITHUB_PATH "${env:ProgramFiles(x86)}\NSIS"

      - name: Build
        run: python packaging/build.py ${{ matrix.system }}

      - name: Install, test and remove on Linux
        if: matrix.system == 'linux'
        run: |
          tar -xzf dist/*.tar.gz -C "$RUNNER_TEMP"
          "$RUNNER_TEMP"/wold-*/install.sh
          cd "$RUNNER_TEMP"
          xvfb-run -a ~/.local/bin/wold selftest
          ~/.local/share/wold/program/install.sh --remove
          test ! -e ~/.local/share/wold
      - name: Install, test and remove on Windows
        if: matrix.system == 'windows'
        run: |
          $wold = "$env:LOCALAPPDATA\Programs\Wold"
          Start-Process (Get-Item dist\*.exe).FullName /S -Wait
          Get-Item "$env:APPDATA\Microsoft\Windows\Start Menu\Programs\Wold.lnk", HKCU:\Software\Classes\.wold
          & "$wold\wold.exe" selftest
          if ($LASTEXITCODE -ne 0) { exit 1 }
          Start-Process "$wold\uninstall-wold.exe" /S -Wait
          if (Test-Path "$wold\wold-runtime") { exit 1 }
      - name: Install and test on macOS
        if: matrix.system == 'macos'
        run: |
          hdiutil attach dist/*.dmg -mountpoint "$RUNNER_TEMP/image"
          ditto "$RUNNER_TEMP/image/Wold.app" "$RUNNER_TEMP/Wold.app"
          hdiutil detach "$RUNNER_TEMP/image"
          "$RUNNER_TEMP/Wold.app/Contents/MacOS/wold" selftest
          codesign --verify --deep "$RUNNER_TEMP/Wold.app"

      - uses: actions/upload-artifact@v7
        with:
          name: wold-${{ matrix.system }}
          path: dist/
          compression-level: 0
