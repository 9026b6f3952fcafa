<?php
// Prints 12 commits for git fast-import. Each adds 50 files and changes some of the earlier ones.

require __DIR__ . '/random.php';

function data(string $text): string
{
    return 'data ' . strlen($text) . "\n$text\n";
}

$folders = [];
foreach (['places', 'crafts', 'history', 'nature', 'travel'] as $top) {
    $branch = [$top];
    foreach (range(1, 9) as $_) {
        $branch[] = one_of($branch) . '/' . word('noun');
    }
    array_push($folders, ...$branch);
}

$files = [];
foreach (range(1, 12) as $commit) {
    $changed = $files ? several(8, fn() => one_of(array_keys($files))) : [];
    $added = several(50, fn() => one_of($folders) . '/' . slug(title()) . one_of(['.md', '.txt', '.rst']));
    $time = START + $commit * 30 * 86400;
    echo "commit refs/heads/master\ncommitter editor <editor@cgit.test> $time +0000\n", data(sentence());
    foreach ([...$changed, ...$added] as $path) {
        $files[$path] = ($files[$path] ?? '') . wordwrap(implode("\n\n", several(3, 'paragraph'))) . "\n\n";
        echo "M 644 inline $path\n", data($files[$path]);
    }
}

$current = ['/', '/almanac/', '/almanac/tree/'];
foreach (array_keys($files) as $path) {
    for (; $path != '.'; $path = dirname($path)) {
        $current[] = "/almanac/tree/$path";
    }
}
write_current($current);
