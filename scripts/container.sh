#!/bin/sh
# The container's `towline`. It runs the program as PUID and PGID, also under `docker exec`, so root owns no file.
set -eu
program=/opt/towline/bin/towline
uid=${PUID:-1000}
gid=${PGID:-1000}
mask=${UMASK:-022}

refuse() {
  echo "$1 is invalid. Use $2." >&2
  exit 2
}
case $uid in *[!0-9]*) refuse PUID "a numeric user ID, such as 1000" ;; esac
case $gid in *[!0-9]*) refuse PGID "a numeric group ID, such as 1000" ;; esac
case $mask in 0[0-7][0-7] | 00[0-7][0-7]) ;; *) refuse UMASK 'a mask that gives the owner all permissions, such as 022 or 002' ;; esac
umask "$mask"

[ "$(id -u)" = 0 ] || exec "$program" "$@"

# A fresh bind mount is root's, and PUID may have been changed. What is mounted further inside is left alone, and the
# top comes last, so that an interrupted change is done again.
data=$TOWLINE_DATA_DIR
mkdir -p "$data"
if [ "$(stat -c %u "$data")" != "$uid" ]; then
  [ -n "$(ls -A "$data")" ] || chmod o-rwx "$data" || true
  find "$data" -mindepth 1 \( -type d -exec mountpoint -q {} \; -prune \) -o -exec chown -h "$uid:$gid" {} + &&
    chown "$uid:$gid" "$data" || echo "Could not change the owner of $data to user $uid." >&2
fi

# Docker creates a missing host folder as root's, and empty. Any other media folder is someone's, and is not changed.
# Neither is an unmounted /media, where files would be lost with the container.
media=/media
if mountpoint -q "$media" && [ -n "$(find "$media" -maxdepth 0 -type d -empty -user 0 -group 0 -perm 755)" ]; then
  chown "$uid:$gid" "$media" || echo "Could not change the owner of $media to user $uid." >&2
fi

# With those of --group-add.
groups=$gid$(id -G | tr ' ' '\n' | sed -n '/^0$/!s/^/,/p' | tr -d '\n')
HOME=/tmp exec setpriv --reuid "$uid" --regid "$gid" --groups "$groups" "$program" "$@"
