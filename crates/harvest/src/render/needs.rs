//! A browser's request, as the frontier is told of it.

use messor_browser::{Request, RequestKind};
use messor_extract::tiles::MapTile;
use messor_frontier::Asking;
use messor_model::volatile::extension;
use messor_model::{Discovery, Relation, Role, domain_name, is_listed, site_name};
use url::Url;

const TILE_ENDINGS: &str = "avif jpeg jpg mvt pbf png webp";

pub(super) fn of(request: Request, page: &Url) -> (Discovery, Asking) {
    let (url, (referrer, referer)) = (&request.url, &request.referrer);
    // A map of the world from another domain is not this site's to keep.
    let is_own_tile =
        MapTile::of(url).is_some() && domain_name(site_name(url)) == domain_name(site_name(page));
    let role = match request.kind {
        RequestKind::Script => Role::Script,
        RequestKind::Style => Role::Style,
        RequestKind::Image if is_own_tile => Role::MapTile(request.prompted.into()),
        // A map that draws for itself fetches them as data.
        RequestKind::Data if is_own_tile && is_listed(extension(url.path()), TILE_ENDINGS) => {
            Role::MapTile(request.prompted.into())
        }
        RequestKind::Image => Role::Picture,
        RequestKind::Data | RequestKind::Media | RequestKind::Font => Role::Data,
        RequestKind::Document | RequestKind::Frame | RequestKind::Other => Role::Any,
    };
    let found = Discovery { role, referrer: *referrer, ..Discovery::new(url.clone(), Relation::Embed) };
    let frame = referer.as_ref().filter(|frame| frame.origin() != page.origin()).map(Url::to_string);
    let Request { call, makes_a_choice, follows_cookie, .. } = request;
    (found, Asking { call, frame, makes_a_choice, follows_cookie })
}
