#!/usr/bin/env bash
# Sets up and serves a DokuWiki that anyone may read; see common.sh.
source "$(dirname "$0")/common.sh"

cp -rL /usr/share/dokuwiki site
# Debian's preload.php ties the wiki to /etc.
rm site/inc/preload.php
mkdir -p site/conf site/data/{attic,cache,index,locks,log,media,media_attic,media_meta,meta,pages,tmp}
cp /etc/dokuwiki/{*.conf,manifest.json,{dokuwiki,license,mediameta,plugins,plugins.required}.php} site/conf
echo '* @ALL 1' >site/conf/acl.auth.php
touch site/conf/users.auth.php
cat >site/conf/local.php <<EOF
<?php
\$conf['title'] = 'Valley handbook';
\$conf['savedir'] = '$folder/site/data';
\$conf['useacl'] = 1;
\$conf['updatecheck'] = 0;
\$conf['dnslookups'] = 0;
EOF

php "$here/content/dokuwiki.php"
php site/bin/indexer.php -q
serve files
