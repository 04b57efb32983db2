#!/bin/sh
# usage: needs.sh check|install PURPOSE...
# Finds what is missing for the purposes below; `install` gets it on Debian and Ubuntu. It tries
# each thing rather than ask a package manager, so a copy from anywhere will do.
# The Makefile sets MW_COMPILE, MW_LUA, MW_BUSTED and MW_FUZZ_CC.
set -u

action=$1
shift
packages='' report=''
PATH=$PATH:/usr/sbin:/sbin

# need PACKAGES DESCRIPTION PROBE...
need() {
  names=$1 description=$2
  shift 2
  "$@" >/dev/null 2>&1 && return
  packages="$packages $names"
  report="$report  $description (Debian and Ubuntu: $names)
"
  return 1
}

compiles() { printf '%b\n' "$1" | eval "$MW_COMPILE -fsyntax-only -x c -"; }
runs() { "$MW_LUA" -e "assert(_VERSION == 'Lua 5.4') $1"; }
has_library() { ldconfig -p | grep -qF "$1"; }
need_header() { need "$1" "$2" compiles "#include <$3>"; }
need_module() { need "$1" "the Lua 5.4 module '$2'" runs "require '$2'"; }
need_program() { need "$1" "the program $2" command -v "$2"; }

for purpose; do
  case $purpose in
    build)
      need_header "gcc libc6-dev" "a C compiler" stdio.h
      need liblua5.4-dev "the headers of Lua 5.4, found by pkg-config or LUA_CFLAGS=-I..." \
        compiles '#include <lua.h>\n_Static_assert(LUA_VERSION_NUM == 504, "");' ||
        need_program pkg-config pkg-config
      need_header libnanomsg-dev "nanomsg with its headers" nanomsg/nn.h
      need_header libsodium-dev "libsodium with its headers" sodium.h
      need_header libzstd-dev "zstd with its headers" zstd.h
      ;;
    demo) need lua5.4 "the Lua 5.4 interpreter, on PATH or named by LUA=..." runs "" ;;
    test)
      need lua-busted "busted for Lua 5.4, on PATH or named by BUSTED=..." \
        runs "require 'busted.core' assert(loadfile(os.getenv 'MW_BUSTED'))"
      need_module lua-filesystem lfs
      need_module lua-lpeg lpeg
      need_program iproute2 ip
      need_program util-linux unshare
      need_program util-linux nsenter
      need_header linux-libc-dev "the kernel's headers" linux/if_tun.h
      need_program g++ g++
      ;;
    command) need_module lua-argparse argparse ;;
    formats)
      need_module lua-expat lxp
      need_module lua-cjson cjson
      ;;
    peers)
      need_module lua-luv luv
      need_module lua-cjson cjson
      ;;
    clusters)
      need_program slurmctld slurmctld
      need_program slurmd slurmd
      need_program slurm-client sbatch
      need_program munge munged
      need_program openssh-server sshd
      need_program openssh-client ssh
      need_program iproute2 ip
      need_program patchelf patchelf
      need busybox-static "a static busybox" sh -c 'command -v busybox && ! ldd /bin/busybox'
      need debian-archive-keyring "Debian's keys" ls /usr/share/keyrings/debian-archive-keyring.gpg
      for library in libdb5.3:libdb-5.3.so libhwloc15:libhwloc.so.15 libjemalloc2:libjemalloc.so.2 \
        libtirpc3:libtirpc.so.3; do
        need "${library%:*}" "${library#*:}, for Grid Engine" has_library "${library#*:}"
      done
      ;;
    fuzz)
      need "clang libclang-rt-dev" "clang with libFuzzer, on PATH or named by FUZZ_CC=..." sh -c \
        'ls "$("$MW_FUZZ_CC" --print-runtime-dir)" | grep -q fuzzer'
      ;;
    bench) need python3 "Python 3" "${PYTHON:-python3}" -c "import multiprocessing" ;;
    browser)
      need chromium "Chromium, on PATH" \
        sh -c 'command -v chromium || command -v chromium-browser || command -v google-chrome'
      ;;
    luacheck) need_program lua-check luacheck ;;
    clang-format | clang-tidy | git | luarocks | tmux | zip) need_program "$purpose" "$purpose" ;;
    *)
      echo "needs.sh: unknown purpose '$purpose'" >&2
      exit 2
      ;;
  esac
done
[ -n "$packages" ] || exit 0

give_up() {
  printf 'mwlua needs these, and cannot find them:\n%s%s\n' "$report" "$1" >&2
  exit 1
}

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
  give_up "Install them with this system's package manager, then run make again."
fi

# Without a compiler or an interpreter, the probes also fail for packages that are there.
absent=''
for name in $packages; do
  dpkg-query -W -f '${Status}' "$name" 2>/dev/null | grep -q 'ok installed' ||
    absent="$absent $name"
done
[ -n "$absent" ] || give_up "Those packages are installed but do not work; check CC, CFLAGS and LUA."

sudo=''
[ "$(id -u)" = 0 ] || sudo='sudo '
[ "$action" = install ] || give_up "To install them: ${sudo}apt-get install$absent"
[ -z "$sudo" ] || command -v sudo >/dev/null ||
  give_up "There is no sudo here. As root, run: apt-get install$absent"

echo "These packages are missing, and will be installed${sudo:+ with sudo}:$absent"
# One unreachable source fails the update, though the others may well have all that is needed.
$sudo apt-get -q update
# shellcheck disable=SC2086 # a list of words
$sudo env DEBIAN_FRONTEND=noninteractive apt-get -q -y -o DPkg::Lock::Timeout=120 \
  --no-install-recommends install $absent ||
  give_up "This failed: ${sudo}apt-get install$absent"
