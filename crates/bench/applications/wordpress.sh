#!/usr/bin/env bash
# Sets up and serves WordPress on a MariaDB of its own; see common.sh.
source "$(dirname "$0")/common.sh"

socket=$folder/mariadb.sock
database=(--no-defaults "--datadir=$folder/database" --innodb-log-file-size=8M --innodb-flush-log-at-trx-commit=0)
mariadb-install-db "${database[@]}" --auth-root-authentication-method=normal --skip-test-db --skip-name-resolve
/usr/sbin/mariadbd "${database[@]}" "--user=$(id -un)" "--socket=$socket" --skip-networking &
for _ in {1..300}; do
  [[ -S $socket ]] || sleep 0.1
done
mariadb --no-defaults "--socket=$socket" --user=root -e 'create database wordpress'

cp -rL /usr/share/wordpress site
cat >site/wp-config.php <<EOF
<?php
const DB_HOST = 'localhost:$socket', DB_NAME = 'wordpress', DB_USER = 'root', DB_PASSWORD = '';
const DB_CHARSET = 'utf8mb4', WP_DEFAULT_THEME = 'twentytwentyone';
const DISABLE_WP_CRON = true, AUTOMATIC_UPDATER_DISABLED = true;
\$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
EOF
mkdir site/wp-content/mu-plugins
cat >site/wp-content/mu-plugins/loopback.php <<'EOF'
<?php
add_filter('pre_http_request', fn() => new WP_Error('offline', 'This site makes no requests.'));
add_filter('pre_wp_mail', '__return_false');
// WordPress leaves the port out of a feed's link to itself, which would send a harvester to port 80.
add_filter('self_link', fn() => home_url($_SERVER['REQUEST_URI']));
EOF

php "$here/content/wordpress.php" "$origin"
serve permalinks
