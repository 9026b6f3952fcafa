<?php
// Writes 20 articles and their categories as a dump to import, with their pictures and the main page.

require __DIR__ . '/random.php';

function page(string $title, array $revisions): string
{
    $xml = "<page><title>$title</title>";
    foreach ($revisions as $time => $text) {
        $xml .= '<revision><timestamp>' . gmdate('Y-m-d\TH:i:s\Z', $time) . '</timestamp>'
            . '<contributor><username>Editor</username></contributor><comment>' . sentence() . '</comment>'
            . '<model>wikitext</model><format>text/x-wiki</format>'
            . '<text>' . htmlspecialchars($text) . '</text></revision>';
    }
    return "$xml</page>\n";
}

$articles = several(20, 'title');
$categories = ['Category:Places', 'Category:Crafts', 'Category:History', 'Category:Nature'];
$section = fn() => '== ' . title() . " ==\n" . paragraph()
    . ' See [[' . one_of($articles) . ']] and [[' . one_of($articles) . "]].\n\n";

[$dump, $files] = ['', []];
foreach ($articles as $number => $title) {
    $opening = '[[' . $categories[$number % 4] . "]]\n";
    if ($number % 3 == 0) {
        write_file('pictures/' . strtr($title, ' ', '_') . '.jpg', picture());
        $files[] = "File:$title.jpg";
        $opening .= "[[File:$title.jpg|thumb|" . sentence() . "]]\n";
    }
    $dump .= page($title, revisions($opening . paragraph() . "\n\n", $section));
}
$main = paragraph() . "\n\n" . $section();
foreach ($categories as $category) {
    $dump .= page($category, [START => paragraph()]);
    $main .= "* [[:$category]]\n";
}

write_file('main-page.txt', $main);
write_file('dump.xml', "<mediawiki xmlns=\"http://www.mediawiki.org/xml/export-0.11/\">\n$dump</mediawiki>\n");
$titles = ['Main Page', ...$articles, ...$categories, ...$files];
write_current(array_map(fn($title) => '/index.php/' . strtr($title, ' ', '_'), $titles));
