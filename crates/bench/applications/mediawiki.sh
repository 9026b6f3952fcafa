#!/usr/bin/env bash
# Sets up and serves MediaWiki on SQLite; see common.sh.
source "$(dirname "$0")/common.sh"

program=/usr/share/mediawiki
maintain() {
  php "$program/maintenance/$1.php" "${@:2}"
}

export MW_CONFIG_FILE=$folder/LocalSettings.php
if [[ -e reusable ]]; then
  serve files
  exit
fi

mkdir -p cache site/images
ln -s "$program"/{{api,index,load,opensearch_desc,rest,thumb}.php,resources,skins} site
maintain install --confpath "$folder" --dbtype sqlite --dbpath "$folder/database" --server "$origin" \
  --scriptpath '' --pass "$(head -c 18 /dev/urandom | base64)" 'Valley wiki' Editor
# Debian's defaults put the cache and the logs under /var.
cat >>"$MW_CONFIG_FILE" <<EOF
\$wgCacheDirectory = '$folder/cache';
\$wgDBerrorLog = false;
\$wgDebugLogGroups = [];
\$wgUploadDirectory = '$folder/site/images';
\$wgEnableUploads = true;
\$wgUseImageMagick = false;
\$wgEnableEmail = false;
\$wgPingback = false;
wfLoadExtension('MultimediaViewer');
EOF

php "$here/content/mediawiki.php"
maintain importImages --user Editor --comment 'A view of the valley.' "$folder/pictures"
maintain importDump "$folder/dump.xml"
maintain edit --user Editor 'Main Page' <main-page.txt
maintain runJobs
touch reusable
serve files
