//! XML sitemaps and their indexes, with the image, video, news and language extensions.

use super::{Event, read};
use crate::guess::{self, Evidence};
use crate::reference::Use;
use crate::sink::Sink;
use crate::{Kind, Role};

const PAGE: Use = Use::new(Kind::Listed, "sitemap/loc");
const CHILD: Use = Use::new(Kind::Sitemap, "sitemapindex/loc").of(Role::Sitemap);

pub(super) fn scan(xml: &str, sink: &mut Sink) {
    sink.result().listing = true;
    read(xml, sink, |event, sink| match event {
        Event::Open(element) => match element.name.local() {
            b"link" => element.add("href", Use::new(Kind::Listed, "sitemap/link"), sink),
            b"uploader" => element.add("info", Use::link("sitemap/video"), sink),
            _ => {}
        },
        Event::Text(element, value) => {
            let usage = match (element.parent.local(), element.name.local()) {
                (b"sitemap" | b"sitemapindex", b"loc") => CHILD,
                (b"image", b"loc") => Use::embed("sitemap/image"),
                (_, b"loc") if element.name.starts_with(b"image:") => Use::embed("sitemap/image"),
                (_, b"loc") => PAGE,
                (_, b"thumbnail_loc" | b"content_loc" | b"player_loc") => Use::embed("sitemap/video"),
                (_, b"gallery_loc") => Use::link("sitemap/video"),
                _ if !guess::is_absolute(&value.text) => return,
                // Some leave `<loc>` out.
                (_, b"sitemap") => CHILD,
                (_, b"url") => PAGE,
                (_, b"license") => Use::link("sitemap/license"),
                _ => return sink.guess(&value.text, value.span, Evidence::None, "sitemap/text"),
            };
            match value.text.starts_with("www.") {
                true => sink.add(&format!("//{}", value.text), value.span, usage),
                false => value.add(usage, sink),
            }
        }
        Event::Close => {}
    });
}
