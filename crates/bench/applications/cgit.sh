#!/usr/bin/env bash
# Sets up and serves cgit with one repository; see common.sh.
source "$(dirname "$0")/common.sh"

git init -q --bare -b master almanac.git
php "$here/content/cgit.php" | git -C almanac.git fast-import --quiet

mkdir site
cp /usr/share/cgit/{cgit.css,cgit.png,favicon.ico} site
export CGIT_CONFIG=$folder/cgitrc
cat >"$CGIT_CONFIG" <<EOF
virtual-root=/
repo.url=almanac
repo.path=$folder/almanac.git
repo.desc=Notes on the valley
EOF
serve cgit
