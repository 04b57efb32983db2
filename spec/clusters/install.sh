#!/bin/sh
# usage: install.sh FOLDER      (as root, on Debian 12 or later)
# Unpacks Grid Engine and HTCondor into FOLDER, unless they are there. Installed in the ordinary
# way, each would set up a cluster for the whole machine, and Debian 12 lacks HTCondor.
set -eu

[ "$(id -u)" = 0 ] || { echo "Only root can start the clusters." >&2 && exit 1; }
umask 022
home=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"

# unpack NAME PACKAGE_FILE...: into NAME.new, which is renamed once it is complete.
unpack() {
  target=$home/$1
  shift
  rm -rf "$target.new"
  mkdir -p "$target.new"
  for file; do dpkg-deb --extract "$file" "$target.new"; done
}

if [ ! -d "$home/sge" ]; then
  echo "Unpacking Grid Engine into $home/sge"
  set -- gridengine-common gridengine-client gridengine-exec gridengine-master
  download() (cd "$work" && apt-get -qq -o APT::Sandbox::User=root download "$@")
  download "$@" || { apt-get -qq update || true; download "$@"; }
  unpack sge "$work"/gridengine-*.deb
  mv "$home/sge.new" "$home/sge"
fi

# An apt that believes that nothing is installed, and knows only Debian 13, from the usual mirror.
apt13() {
  apt-get -qq -o Dir::Etc::SourceList="$work/13.list" -o Dir::Etc::SourceParts=/dev/null \
    -o Dir::State::Lists="$work/lists" -o Dir::State::status=/dev/null \
    -o Dir::Cache="$work/cache" "$@"
}

if [ ! -d "$home/condor" ]; then
  echo "Unpacking HTCondor into $home/condor"
  # shellcheck disable=SC2016 # apt expands it
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1)
  [ -n "$mirror" ] || { echo "apt knows no mirror of Debian, for HTCondor." >&2 && exit 1; }
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" \
    >"$work/13.list"
  mkdir -p "$work/lists/partial" "$work/cache/archives/partial"
  apt13 update
  apt13 --yes --download-only --no-install-recommends install condor
  debs=$work/cache/archives
  unpack condor "$debs"/condor_*.deb "$debs"/lib*.deb "$debs"/zlib*.deb

  # Its programs need the C library that came with them.
  cd "$home/condor.new"
  loader=$(find usr/lib -name 'ld-linux*' -type f | head -n 1)
  find usr/bin usr/sbin usr/libexec/condor -name 'condor_*' -type f | while read -r program; do
    patchelf --print-interpreter "$program" >/dev/null 2>&1 || continue
    patchelf --force-rpath --set-rpath "$home/condor/usr/lib:$home/condor/${loader%/*}" "$program"
    patchelf --set-interpreter "$home/condor/$loader" "$program"
  done
  mv "$home/condor.new" "$home/condor"
fi
