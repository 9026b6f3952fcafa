<?php
// Installs WordPress, and gives it 36 posts over four years and five pages.

require __DIR__ . '/random.php';

const WP_INSTALLING = true;
$_SERVER['HTTP_HOST'] = explode('//', $argv[1])[1];
require 'site/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

function publish(string $type, int $time, string $extra = ''): int
{
    $paragraphs = several(number(3, 7), fn() => '<p>' . paragraph() . '</p>');
    return wp_insert_post([
        'post_type' => $type,
        'post_status' => 'publish',
        'post_title' => title(),
        'post_date' => gmdate('Y-m-d H:i:s', $time),
        'post_content' => $extra . implode("\n", $paragraphs),
    ]);
}

function upload(int $time): int
{
    $title = title();
    $file = wp_upload_bits(slug($title) . '.jpg', null, picture(), gmdate('Y/m', $time))['file'];
    $id = wp_insert_attachment(['post_title' => $title, 'post_mime_type' => 'image/jpeg'], $file);
    wp_update_attachment_metadata($id, wp_generate_attachment_metadata($id, $file));
    return $id;
}

function discuss(int $post, int $time): void
{
    $parents = [0];
    for ($left = number(0, 7); $left > 0; $left--) {
        $parents[] = wp_insert_comment([
            'comment_post_ID' => $post,
            'comment_parent' => one_of($parents),
            'comment_author' => 'reader ' . number(1, 9),
            'comment_content' => sentence() . ' ' . sentence(),
            'comment_date' => gmdate('Y-m-d H:i:s', $time += number(600, 86400)),
        ]);
    }
}

wp_install('Valley journal', 'editor', 'editor@wordpress.test', true, '', wp_generate_password());
wp_set_current_user(1);
foreach (get_posts(['post_type' => ['post', 'page'], 'post_status' => 'any']) as $sample) {
    wp_delete_post($sample->ID, true);
}
$options = ['show_avatars' => 0, 'default_pingback_flag' => 0, 'default_ping_status' => 'closed', 'ping_sites' => ''];
foreach ($options + ['home' => $argv[1], 'siteurl' => $argv[1]] as $name => $value) {
    update_option($name, $value);
}
$wp_rewrite->set_permalink_structure('/%year%/%monthnum%/%day%/%postname%/');
create_initial_taxonomies();
// The theme has one place for widgets, so two of the five default ones would be left out.
wp_set_sidebars_widgets(['sidebar-1' => ['block-2', 'block-3', 'block-4', 'block-5', 'block-6']]);

$categories = array_map('wp_create_category', ['Places', 'Crafts', 'History', 'Nature']);
$tags = several(12, fn() => word('noun'));
[$current, $listed, $time] = [[], [], START];
foreach (range(0, 35) as $number) {
    $time += number(86400, 80 * 86400);
    $figure = '';
    if ($number % 3 == 0) {
        $picture = upload($time);
        $figure = '<figure>' . wp_get_attachment_image($picture, 'large') . '</figure>';
    }
    $post = publish('post', $time, $figure);
    wp_set_post_categories($post, one_of($categories));
    wp_set_post_tags($post, several(number(1, 3), fn() => one_of($tags)));
    discuss($post, $time);
    $current[] = get_permalink($post);
    array_push(
        $listed,
        home_url('/'),
        get_author_posts_url(1),
        get_month_link(gmdate('Y', $time), gmdate('m', $time)),
        ...array_map('get_term_link', wp_get_post_terms($post, ['category', 'post_tag'])),
    );
}
foreach (array_count_values($listed) as $listing => $posts) {
    foreach (range(1, ceil($posts / get_option('posts_per_page'))) as $page) {
        $current[] = $page == 1 ? $listing : "{$listing}page/$page/";
    }
}

$menu = wp_create_nav_menu('Pages');
set_theme_mod('nav_menu_locations', ['primary' => $menu]);
foreach (several(5, fn() => publish('page', START)) as $page) {
    wp_update_nav_menu_item($menu, 0, [
        'menu-item-type' => 'post_type',
        'menu-item-object' => 'page',
        'menu-item-object-id' => $page,
        'menu-item-status' => 'publish',
    ]);
    $current[] = get_permalink($page);
}
// The first request makes them anew, with everything loaded.
delete_option('rewrite_rules');
write_current(array_map('wp_make_link_relative', $current));
