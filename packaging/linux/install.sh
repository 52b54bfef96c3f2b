#!/bin/sh
# Install Wold for this user: the program, the `wold` command, a menu entry and the .wold file type.
#   ./install.sh            install, or replace an earlier version
#   ./install.sh --remove   uninstall; projects and preferences stay
set -eu
here=$(dirname "$(readlink -f "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
program=$data/wold/program
command=$HOME/.local/bin/wold
entry=$data/applications/wold.desktop
icon=$data/icons/hicolor/scalable/apps/wold.svg
type=$data/mime/packages/wold.xml

tell_the_desktop() {
    update-mime-database "$data/mime" >/dev/null 2>&1 || true
    update-desktop-database "$data/applications" >/dev/null 2>&1 || true
}

case "${1:-}" in
--remove)
    [ "$(readlink "$command")" != "$program/wold" ] || rm "$command"
    rm -rf "$program" "$entry" "$icon" "$type"
    rmdir "$data/wold" 2>/dev/null || true
    tell_the_desktop
    echo "Wold is removed."
    exit
    ;;
?*)
    echo "Usage: $0 [--remove]" >&2
    exit 2
    ;;
esac

for file in "$program" "$command" "$entry" "$icon" "$type"; do mkdir -p "$(dirname "$file")"; done
# Copied first, so that a full disk leaves an earlier version working.
rm -rf "$program.new"
trap 'rm -rf "$program.new"' EXIT
cp -R "$here" "$program.new" && copied=yes || copied=no
chmod -R u+w "$program.new"
[ $copied = yes ]
rm -rf "$program"
mv "$program.new" "$program"

cp "$program/wold.svg" "$icon"
cp "$program/wold.xml" "$type"
# shellcheck disable=SC2016  # a desktop entry's own quoting
quoted=$(printf %s "$program/wold" | sed 's/\\/\\\\\\\\/g; s/["`$]/\\\\&/g; s/%/%%/g')
{ cat "$program/wold.desktop"; printf 'Exec="%s" %%f\n' "$quoted"; } >"$entry"
tell_the_desktop
if [ -e "$command" ] && [ "$(readlink "$command")" != "$program/wold" ]; then
    echo "$command is another program, and was left alone."
    command=$program/wold
else
    ln -sf "$program/wold" "$command"
fi
echo "Wold is in the applications menu. The command is $command; '$program/install.sh --remove' uninstalls."
