use messor_extract::Role;

use crate::{Response, gzip, of_type};

#[test]
fn json_and_its_dialects() {
    of_type("application/json").check(&[
        (
            r#"{"next":"http:\/\/b.test\/2","items":[{"image":"1.jpg","type":"image/jpeg","name":"a.jpg"}]}"#,
            "G:http://b.test/2 G:/d/1.jpg",
        ),
        (
            r#"{"/key.png":1,"html":"<img src=\"/i\">","text":"see http://b.test/t, ok","cut":"/a.pn"#,
            "G:/i G:http://b.test/t",
        ),
        (r#"{"start_url":"/?a","scope":"/app/","icons":[{"src":"i","type":"image/png"}]}"#, "L:/?a E:/d/i"),
        (
            r#"{"asset":{},"buffers":[{"uri":"v.bin"},{"uri":"data:,a"}],"images":[{"uri":"c.png"}]}"#,
            "E:/d/v.bin E:/d/c.png",
        ),
        (
            r#"{"@context":{"a":{"@id":"http://v.test/a"}},"@type":"http://v.test/T","contentUrl":"/f.mp4"}"#,
            "E:/f.mp4",
        ),
        (r#"{"version":3,"sources":["/src/a.js"],"mappings":""}"#, ""),
        (
            r#"{"version":"https://jsonfeed.org/version/1.1","next_url":"/2","items":[{"id":"/id","url":"/s",
            "content_html":"<img src=/i>","attachments":[{"url":"/e"}]}]}"#,
            "L:/2 L:/s E:/i E:/e",
        ),
    ]);
}

#[test]
fn feeds() {
    let rss = "<rss><channel><atom:link rel='next' href='/2'/><image><url>/logo</url></image><item>\
        <link>/s<![CDATA[?a&b]]></link><guid>urn:x</guid><enclosure url='/e'/><media:thumbnail url='/t'/>\
        <content:encoded><![CDATA[<a href='/in'>]]></content:encoded><category domain='http://c.test/'/></item></channel></rss>";
    let atom = "<feed xml:base='/b/'><entry xml:base='e/'><link href='s'/><content type='html'>&lt;img src=i&gt;</content>\
        <id>http://id.test/1</id></entry><entry><link rel='enclosure' href='e'/>\
        <content type='xhtml'><div><img src='x'/></div></content></entry></feed>";
    for media_type in ["application/rss+xml", "text/html", ""] {
        of_type(media_type).check(&[
            (rss, "L:/2 E:/logo L:/s?a&b E:/e E:/t L:/in"),
            (atom, "L:/b/e/s E:/b/e/i E:/b/e E:/b/x"),
        ]);
    }
    assert!(of_type("text/xml").extract(rss).listing);
    for damage in ["<b class=Bob's>", "<![if !IE]>", "a < b & c"] {
        let feed = format!("<rss><item><title>{damage}</title></item><item><link>/next</link></item></rss>");
        assert_eq!(of_type("text/xml").urls(feed), "L:/next", "{damage}");
    }
}

#[test]
fn sitemaps() {
    let urlset = "\n<urlset><url><loc>\n http://a.test/a?x=1&reg_id=2&amp;y\n</loc><xhtml:link href='/de'/>\
        <image:image><image:loc>/i</image:loc></image:image><video:video><video:content_loc>/v</video:content_loc>\
        </video:video></url><url><loc>http://a.test/cu";
    let sitemap = Response { role: Role::Sitemap, ..of_type("text/html") };
    sitemap.check(&[
        (urlset, "P:/a?x=1&reg_id=2&y P:/de E:/i E:/v"),
        (
            "<s:sitemapindex><s:sitemap><s:loc>/1</s:loc></s:sitemap><sitemap>http://a.test/2</sitemap>",
            "S:/1 S:/2",
        ),
        ("\u{feff}http://a.test/1\r\n\r\nnot one\nhttp://a.test/2", "P:/1 P:/2"),
        ("<rss><channel><item><link>/story</link></item></channel></rss>", "P:/story"),
        ("<br /><b>Warning</b>: x<?xml version='1.0'?><urlset><url><loc>/a</loc></url></urlset>", "P:/a"),
        ("<!DOCTYPE urlset [<!ENTITY e 'x'>]><urlset><url><loc>/&e;</loc></url></urlset>", "P:/&e;"),
    ]);
    assert_eq!(sitemap.urls(gzip("http://a.test/1")), "P:/1");
    assert!(sitemap.extract(urlset).listing);
    assert!(!sitemap.extract("<html><a href=/home>Not found").listing);
}

#[test]
fn other_xml_and_plain_text() {
    of_type("text/xml").check(&[
        ("<?xml-stylesheet type='text/xsl' href='s.xsl'?><r xmlns='http://n.test/'><photo>a.jpg</photo><v>1.2</v></r>", "E:/d/s.xsl G:/d/a.jpg"),
        ("<xsl:stylesheet><xsl:import href='b.xsl'/><a href='{url}/x'/><xsl:if test='/a/b.xml'/></xsl:stylesheet>", "E:/d/b.xsl"),
        ("<opml><outline xmlUrl='http://b.test/feed'/></opml>", "L:http://b.test/feed"),
    ]);
    of_type("text/plain").check(&[(
        "See <http://b.test/a>, [b](HTTPS://b.test/b) and “http://b.test/ø”. Not b.test, /c.html or http://b.test/<name>.",
        "G:http://b.test/a G:https://b.test/b G:http://b.test/%C3%B8",
    )]);
}

#[test]
fn a_url_in_a_tables_row_ends_with_its_cell() {
    of_type("text/csv").check(&[
        ("1,http://b.test/a,Anna\n2;http://b.test/b,c;Bo", "G:http://b.test/a G:http://b.test/b,c"),
        (
            "http://b.test/a.pdf,Anna http://b.test/map/55.1,12.5",
            "G:http://b.test/a.pdf G:http://b.test/map/55.1,12.5",
        ),
    ]);
}
