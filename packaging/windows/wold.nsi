; Installs for the current user, without an administrator. build.py defines VERSION, STAGE and OUT.
!ifdef NSIS_WIN32_MAKENSIS
  Unicode true  ; NSIS for Windows comes without the 64-bit stubs
!else
  Target amd64-unicode
!endif
!include MUI2.nsh
!include FileFunc.nsh

Name "Wold"
OutFile "${OUT}"
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor zlib
BrandingText "Wold ${VERSION}"

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Wold"
!define RUNTIME "$INSTDIR\wold-runtime"
!define ARGUMENTS "-I -m wold.main"
InstallDir "$LOCALAPPDATA\Programs\Wold"
InstallDirRegKey HKCU "${ENTRY}" "InstallLocation"

!define MUI_ICON "${STAGE}\wold.ico"
!define MUI_UNICON "${STAGE}\wold.ico"
!define MUI_FINISHPAGE_RUN "${RUNTIME}\pythonw.exe"
!define MUI_FINISHPAGE_RUN_PARAMETERS "${ARGUMENTS}"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program cannot be opened for writing.
!macro StopIfRunning PROGRAM
  ${If} ${FileExists} "${RUNTIME}\${PROGRAM}"
    ClearErrors
    FileOpen $0 "${RUNTIME}\${PROGRAM}" a
    ${If} ${Errors}
      MessageBox MB_ICONEXCLAMATION "Wold is running. Close it and try again." /SD IDOK
      SetErrorLevel 2
      Abort
    ${EndIf}
    FileClose $0
  ${EndIf}
!macroend

!macro RemoveRuntime
  !insertmacro StopIfRunning python.exe
  !insertmacro StopIfRunning pythonw.exe
  RMDir /r "${RUNTIME}"
!macroend

Section
  !insertmacro RemoveRuntime
  SetOutPath "${RUNTIME}"
  File /r "${STAGE}\wold-runtime\*"
  File "${STAGE}\*.txt"
  SetOutPath "$INSTDIR"
  File "${STAGE}\wold.exe" "${STAGE}\wold.ico"
  WriteUninstaller "$INSTDIR\uninstall-wold.exe"

  SetOutPath "$DOCUMENTS"  ; where the shortcuts start
  CreateShortcut "$SMPROGRAMS\Wold.lnk" "${RUNTIME}\pythonw.exe" "${ARGUMENTS}" "$INSTDIR\wold.ico"
  CreateShortcut "$SMPROGRAMS\Wold command prompt.lnk" "$SYSDIR\cmd.exe" '/k set "PATH=$INSTDIR;%PATH%"' "$INSTDIR\wold.ico"

  WriteRegStr HKCU "Software\Classes\.wold" "" "Wold.Project"
  WriteRegStr HKCU "Software\Classes\Wold.Project" "" "Wold project"
  WriteRegStr HKCU "Software\Classes\Wold.Project\DefaultIcon" "" "$INSTDIR\wold.ico"
  WriteRegStr HKCU "Software\Classes\Wold.Project\shell\open\command" "" '"${RUNTIME}\pythonw.exe" ${ARGUMENTS} "%1"'
  ${RefreshShellIcons}

  WriteRegStr HKCU "${ENTRY}" "DisplayName" "Wold"
  WriteRegStr HKCU "${ENTRY}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" "DisplayIcon" "$INSTDIR\wold.ico"
  WriteRegStr HKCU "${ENTRY}" "InstallLocation" "$INSTDIR"
  WriteRegStr HKCU "${ENTRY}" "UninstallString" '"$INSTDIR\uninstall-wold.exe"'
  WriteRegStr HKCU "${ENTRY}" "QuietUninstallString" '"$INSTDIR\uninstall-wold.exe" /S'
  WriteRegDWORD HKCU "${ENTRY}" "NoModify" 1
  WriteRegDWORD HKCU "${ENTRY}" "NoRepair" 1
SectionEnd

; Removes only what was installed: the folder may also hold the user's own files.
Section Uninstall
  !insertmacro RemoveRuntime
  Delete "$INSTDIR\wold.exe"
  Delete "$INSTDIR\wold.ico"
  Delete "$INSTDIR\uninstall-wold.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\Wold.lnk"
  Delete "$SMPROGRAMS\Wold command prompt.lnk"
  DeleteRegKey HKCU "Software\Classes\.wold"
  DeleteRegKey HKCU "Software\Classes\Wold.Project"
  DeleteRegKey HKCU "${ENTRY}"
  ${RefreshShellIcons}
SectionEnd
