# shellcheck shell=sh disable=SC2154
# Sourced by machine.sh. The host "full" is this machine. On "bare", a login sees only /run/bare,
# which holds busybox. Nothing listens on "down".
mkdir -p /run/sshd /run/bare/bin /run/bare/dev "$HOME/.ssh"
mkdir -m 1777 /run/bare/tmp
cp "$(command -v busybox)" /run/bare/bin/
for name in sh cat chmod dd mkdir rm; do ln -s busybox "/run/bare/bin/$name"; done
touch /run/bare/dev/null
mount --bind /dev/null /run/bare/dev/null

ssh-keygen -q -N '' -t ed25519 -f "$state/server"
ssh-keygen -q -N '' -t ed25519 -f "$HOME/.ssh/id_ed25519"
cp "$HOME/.ssh/id_ed25519.pub" "$HOME/.ssh/authorized_keys"
echo "* $(cat "$state/server.pub")" >"$HOME/.ssh/known_hosts"
printf '127.0.0.3 full\n127.0.0.4 bare\n127.0.0.5 down\n' >>/etc/hosts

cat >"$state/config" <<END
HostKey $state/server
ListenAddress 127.0.0.3
ListenAddress 127.0.0.4
PasswordAuthentication no
Match LocalAddress 127.0.0.3
  SetEnv TMPDIR=$TMPDIR
Match LocalAddress 127.0.0.4
  ChrootDirectory /run/bare
END
"$(command -v sshd)" -f "$state/config" -E "$state/server.log"
eventually ssh -n -o BatchMode=yes full true
