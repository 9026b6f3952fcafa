<?php
// A CGI host for cgit.

[$path, $query] = explode('?', $_SERVER['REQUEST_URI'], 2) + [1 => ''];
if (is_file($_SERVER['DOCUMENT_ROOT'] . $path)) {
    return false;
}
$cgit = proc_open(['/usr/lib/cgit/cgit.cgi'], [1 => ['pipe', 'w']], $pipes, null, [
    'CGIT_CONFIG' => getenv('CGIT_CONFIG'),
    'HTTP_HOST' => $_SERVER['HTTP_HOST'],
    'PATH_INFO' => rawurldecode($path),
    'QUERY_STRING' => $query,
    'REQUEST_METHOD' => $_SERVER['REQUEST_METHOD'],
]);
while (($line = rtrim(fgets($pipes[1]))) !== '') {
    if (str_starts_with($line, 'Status: ')) {
        http_response_code((int) substr($line, strlen('Status: ')));
    } else {
        header($line);
    }
}
fpassthru($pipes[1]);
proc_close($cgit);
