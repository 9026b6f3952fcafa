<?php
// Serves files and scripts as Apache would. Left alone, PHP answers any unknown path with index.php.

$path = rawurldecode(explode('?', $_SERVER['REQUEST_URI'])[0]);
$file = $_SERVER['DOCUMENT_ROOT'] . preg_replace('~\.php/.*~', '.php', $path);
if (is_file($file) || is_file("$file/index.php")) {
    return false;
}
http_response_code(404);
echo "Not found\n";
