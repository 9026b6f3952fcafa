<?php
// Titles, prose and pictures that are the same in every run.

const YEAR = 365 * 86400;
const START = 1546333200; // 1 January 2019

/** Its own generator, since the applications draw from PHP's. */
function number(int $least, int $most): int
{
    static $random = new Random\Randomizer(new Random\Engine\Mt19937(1));
    return $random->getInt($least, $most);
}

function one_of(array $choices)
{
    return array_values($choices)[number(0, count($choices) - 1)];
}

function several(int $count, callable $make): array
{
    return array_map(fn() => $make(), range(1, $count));
}

/** words.txt has a line for each kind. */
function word(string $kind): string
{
    static $words;
    $words ??= array_combine(
        ['noun', 'adjective', 'verb', 'preposition'],
        array_map(fn($line) => explode(' ', trim($line)), file(__DIR__ . '/words.txt')),
    );
    return one_of($words[$kind]);
}

/** Never the same one twice. */
function title(): string
{
    static $used = [];
    do {
        $title = ucfirst(word('adjective') . ' ' . word('noun'));
    } while (isset($used[$title]));
    $used[$title] = true;
    return $title;
}

function slug(string $title, string $space = '-'): string
{
    return strtolower(str_replace(' ', $space, $title));
}

function sentence(): string
{
    $form = one_of([
        'The adjective noun verb the noun preposition the adjective noun.',
        'preposition the noun, one adjective noun still verb the noun.',
        'Each noun verb its noun, and the adjective noun verb the noun.',
        'This noun is adjective because it verb the noun preposition the noun.',
        'Only the adjective noun preposition the noun verb our noun.',
    ]);
    return ucfirst(preg_replace_callback('/noun|adjective|verb|preposition/', fn($kind) => word($kind[0]), $form));
}

function paragraph(): string
{
    return implode(' ', several(number(3, 7), 'sentence'));
}

/** Two to four texts by their times, each of which adds a section to the last. */
function revisions(string $text, callable $section): array
{
    $time = START + number(0, 2 * YEAR);
    foreach (range(1, number(2, 4)) as $_) {
        $time += number(86400, YEAR);
        $revisions[$time] = $text .= $section();
    }
    return $revisions;
}

function write_file(string $file, string $content): void
{
    is_dir(dirname($file)) || mkdir(dirname($file), recursive: true);
    file_put_contents($file, $content);
}

/** A JPEG that is large enough to get thumbnails. */
function picture(): string
{
    $image = imagecreatetruecolor(1200, 800);
    foreach (range(1, 30) as $_) {
        [$x, $y, $size] = [number(0, 1200), number(0, 800), number(100, 600)];
        imagefilledellipse($image, $x, $y, $size, $size, number(0, 0xffffff));
    }
    ob_start();
    imagejpeg($image);
    return ob_get_clean();
}

function write_current(array $pages): void
{
    file_put_contents('current.txt', implode("\n", array_unique($pages)) . "\n");
}
