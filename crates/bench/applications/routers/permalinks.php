<?php
// WordPress's rewrite rule: whatever is not a file or a folder goes to index.php.

$root = $_SERVER['DOCUMENT_ROOT'];
if (file_exists($root . rawurldecode(explode('?', $_SERVER['REQUEST_URI'])[0]))) {
    return require __DIR__ . '/files.php';
}
$_SERVER['SCRIPT_NAME'] = $_SERVER['PHP_SELF'] = '/index.php';
$_SERVER['SCRIPT_FILENAME'] = "$root/index.php";
unset($_SERVER['PATH_INFO']);
require "$root/index.php";
