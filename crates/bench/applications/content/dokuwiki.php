<?php
// 44 pages in four namespaces, and the start page. It writes DokuWiki's files, as its API cannot backdate.

require __DIR__ . '/random.php';

/** Gives the lines of the page's change log. */
function save(string $id, array $revisions): array
{
    [$path, $changes, $size] = [strtr($id, ':', '/'), [], 0];
    foreach ($revisions as $time => $text) {
        write_file("site/data/attic/$path.$time.txt.gz", gzencode($text));
        $change = [$time, '127.0.0.1', $changes ? 'E' : 'C', $id, 'editor', sentence(), '', strlen($text) - $size];
        [$changes[], $size] = [implode("\t", $change) . "\n", strlen($text)];
    }
    write_file("site/data/meta/$path.changes", implode($changes));
    write_file("site/data/pages/$path.txt", $text);
    touch("site/data/pages/$path.txt", $time);
    return $changes;
}

function heading(string $title): string
{
    return "====== $title ======\n\n" . paragraph() . "\n\n";
}

function list_of(array $ids): string
{
    return implode(array_map(fn($id) => "  * [[:$id]]\n", $ids)) . "\n";
}

[$articles, $openings, $starts, $current] = [[], [], [], ['/']];
foreach (['places', 'crafts', 'history', 'nature'] as $namespace) {
    $ids = [];
    foreach (several(10, 'title') as $number => $title) {
        $articles[] = $ids[] = $id = "$namespace:" . slug($title, '_');
        $openings[$id] = heading($title);
        if ($number % 3 == 0) {
            write_file('site/data/media/' . strtr($id, ':', '/') . '.jpg', picture());
            $openings[$id] .= "{{:$id.jpg?300|$title}}\n\n";
            $current[] = '/lib/exe/detail.php?id=' . urlencode($id) . "&media=$id.jpg";
        }
    }
    $openings[$starts[] = "$namespace:start"] = heading(ucfirst($namespace)) . list_of($ids);
}
$openings['start'] = heading('Valley handbook') . list_of($starts);

$section = fn() => '===== ' . title() . " =====\n\n" . paragraph() . ' See [[:' . one_of($articles) . "]].\n\n";
$changes = [];
foreach ($openings as $id => $opening) {
    array_push($changes, ...save($id, revisions($opening, $section)));
    $current[] = "/doku.php?id=$id";
}
sort($changes);
write_file('site/data/meta/_dokuwiki.changes', implode($changes));
write_current($current);
