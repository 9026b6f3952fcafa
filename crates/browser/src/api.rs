//! The values that pass between this crate and its caller.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};
use std::{fmt, io};

use messor_model::{Call, Method, ReferrerPolicy, UnsentPost};
use url::Url;

use crate::{Act, Links, Step};

/// How to start Chromium.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The executable, as [`find_chromium`](crate::find_chromium) gives it.
    pub program: PathBuf,
    /// What pages read in `navigator.userAgent`.
    pub user_agent: String,
    /// A folder for temporary profiles. It is created if need be.
    pub scratch: PathBuf,
}

/// How to render one page.
#[derive(Clone, Debug)]
pub struct Options {
    /// Chromium's CPU time for the page; 30 s by default. Waiting for the caller is free, and any other
    /// waiting counts a tenth.
    pub time_budget: Duration,
    /// Clicks, scroll steps and reloads, in all. 500 by default.
    pub action_budget: u32,
    /// Pass on the POSTs that scripts send before the first click. Off by default.
    pub allow_script_posts: bool,
    /// Pass on the POSTs that ask for a further page. Off by default.
    pub allow_paging_posts: bool,
    /// Pass on all GETs that seem to add to a cart or to vote, and not only a sample. Off by default.
    pub allow_acts: bool,
    /// Pass on requests to known analytics and advert services. Off by default.
    pub allow_trackers: bool,
    /// Leave out an app's menu, once other pages have shown where it leads. Off by default.
    pub skip_known_menus: bool,
    /// Take a picture of the first screen. Off by default.
    pub screenshot: bool,
    /// Take the visible text, after scrolling and before clicking. Off by default.
    pub text: bool,
    /// Fill in [`Rendering::steps`], and take any picture as a JPEG. Off by default.
    pub inspect: bool,
    /// Work the page's controls. If not, it is only scrolled. On by default.
    pub clicks: bool,
    /// Run the page's scripts. If not, the page is only loaded. On by default.
    pub scripts: bool,
    /// After exploring, zoom, search and go on to other pages. Every request is passed on, forms and all methods
    /// included, so this is only for a caller that answers from an archive. Off by default.
    pub tour: bool,
    /// The `Cookie` header that a request for the page has by now. The page is given the tokens against forgery in it,
    /// and the consents after a first load without.
    pub cookies: String,
    /// Controls to leave alone, each an earlier [`Rendering::unfinished_click`].
    pub shunned: Vec<u32>,
    /// Where the page's `Date` starts; the present by default. Keep it to repeat a render.
    pub clock: SystemTime,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            time_budget: Duration::from_secs(30),
            action_budget: 500,
            allow_script_posts: false,
            allow_paging_posts: false,
            allow_acts: false,
            allow_trackers: false,
            skip_known_menus: false,
            screenshot: false,
            text: false,
            inspect: false,
            clicks: true,
            scripts: true,
            tour: false,
            cookies: String::new(),
            shunned: Vec::new(),
            clock: SystemTime::now(),
        }
    }
}

/// The browser's only way out. Many requests may be open at once, and each needs one answer.
pub trait Network {
    /// Takes note of a request. Ids are never used twice by one [`Browser`](crate::Browser).
    fn ask(&mut self, id: u64, request: &Request);

    /// Takes a cookie that a script has set by itself or at a gate, written as in `Set-Cookie`.
    fn keep_cookie(&mut self, _page: &Url, _cookie: &str) {}

    /// On a tour: hears what the reader does next.
    fn begin(&mut self, _act: &Act) {}

    /// On a tour: which of these links to follow, if any.
    fn choose(&mut self, _kind: Links, _links: &[Url]) -> Option<usize> {
        None
    }

    /// The answers that are ready, waiting up to `wait` if there is none. Unknown ids are ignored.
    /// This is called regularly even when no request is open, so that [`Answer::Abort`] gets through.
    fn answers(&mut self, wait: Duration) -> Vec<(u64, Answer)>;
}

/// Something that the page wants.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// An `http` or `https` URL with no fragment.
    pub url: Url,
    /// `None` for a plain GET. It is a POST only if those are allowed.
    pub call: Option<Call>,
    /// On a tour: a method that no call can have, such as PUT. The call is then a POST.
    pub other_method: Option<String>,
    /// On a tour: whether it sends a form.
    pub is_form: bool,
    /// What the page wants it for.
    pub kind: RequestKind,
    /// Whether it came after a click of ours.
    pub prompted: bool,
    /// Whether that click chose a language or a region, which the server may keep in a cookie or in the session.
    pub makes_a_choice: bool,
    /// Whether a script of the page has set a cookie that is kept.
    pub follows_cookie: bool,
    /// The policy that holds for it, and what the browser would send by that.
    pub referrer: (ReferrerPolicy, Option<Url>),
}

impl Request {
    /// A plain GET of a page, as when a reader follows a link.
    pub fn of_page(url: Url) -> Self {
        let (call, other_method, referrer) = Default::default();
        Self {
            url,
            call,
            other_method,
            is_form: false,
            kind: RequestKind::Document,
            prompted: true,
            makes_a_choice: false,
            follows_cookie: false,
            referrer,
        }
    }

    /// The method that the page chose.
    pub fn method_name(&self) -> &str {
        self.other_method.as_deref().unwrap_or(self.method().name())
    }

    /// Its call's, or GET.
    pub fn method(&self) -> Method {
        Call::method_of(self.call.as_ref())
    }
}

/// What a request is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RequestKind {
    /// The page itself, or where it redirects to.
    Document,
    /// The document of a frame.
    Frame,
    /// A script.
    Script,
    /// A style sheet.
    Style,
    /// An image.
    Image,
    /// Audio, video or subtitles.
    Media,
    /// A font.
    Font,
    /// `fetch`, `XMLHttpRequest` or `EventSource`.
    Data,
    /// Anything else.
    Other,
}

/// The caller's reply to a [`Request`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// What the server said. The browser follows a redirect with a new request.
    Response {
        /// The HTTP status.
        status: u16,
        /// The headers as they came. Those about framing and content coding are ignored.
        headers: Vec<(String, String)>,
        /// The whole body, de-chunked and content-decoded.
        body: Vec<u8>,
    },
    /// It is not to be had: the request fails.
    Refused,
    /// It will be had after a long pause: the request fails, and [`Rendering::incomplete`] is set.
    Later,
    /// End the rendering at once. The id does not matter.
    Abort,
}

/// What became of a page.
#[derive(Clone, Debug, Default)]
pub struct Rendering {
    /// Every URL seen or requested, once for each kind, in the order found.
    pub found: Vec<Found>,
    /// Those that are not on the web's protocols, such as WebSockets and `ftp:` links.
    pub on_other_protocols: Vec<Url>,
    /// The requests that the caller never got to see.
    pub refused: Vec<Refused>,
    /// What those would have brought.
    pub unsent: BTreeSet<UnsentPost>,
    /// An answer was [`Answer::Later`], so the page should be rendered again.
    pub incomplete: bool,
    /// The last gate that was passed, if the site may now answer differently.
    pub passage: Option<Passage>,
    /// Whether it shows little but a button that needs a field filled in or a POST sent.
    pub is_barred: bool,
    /// Whether such a button stands in a dialog that still covers its text.
    pub is_covered: bool,
    /// Where the page has tried to go by itself, before any click.
    pub forwards_to: Vec<Url>,
    /// Why exploring stopped.
    pub ended: Ended,
    /// Clicks, scroll steps and reloads made.
    pub actions: u32,
    /// The first uncaught script errors, or why the page did not load.
    pub errors: Vec<String>,
    /// A PNG unless inspecting, if asked for and the page loaded.
    pub screenshot: Option<Vec<u8>>,
    /// The visible text, if asked for and the page loaded.
    pub text: Option<String>,
    /// Whether a budget ended the scrolling before the text was taken, so that the page may have more.
    pub has_more_text: bool,
    /// Controls that may well bring URLs were left untried, although neither time nor actions were spent.
    pub has_more_to_try: bool,
    /// Stands for the control whose click was under way when the exploring ended.
    pub unfinished_click: Option<u32>,
    /// What was done on a tour, each with the place in [`errors`](Self::errors) where its own begin.
    pub acts: Vec<(Act, usize)>,
    /// What each step brought, if [`Options::inspect`] is set.
    pub steps: Vec<Step>,
}

/// An answer to a gate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Passage {
    /// Where it led. `None` if the page has stayed as it was.
    pub destination: Option<Url>,
    /// The names of what it stored, which tell it from the answer to another gate.
    pub names: String,
}

/// A URL that the page revealed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    /// An `http` or `https` URL with no fragment.
    pub url: Url,
    /// Whether a reader goes there, or the page needs it.
    pub kind: FoundKind,
    /// `dom`, `media`, `request`, `navigation`, `window`, `history`, `download` or `form`.
    pub how: &'static str,
}

/// The part that a URL plays in its page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FoundKind {
    /// A reader goes to it.
    Link,
    /// The page needs it for display.
    Embed,
    /// A form that only navigates would ask for it.
    Form,
}

/// A request that was not sent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Refused {
    /// Where it would have gone.
    pub url: Url,
    /// Its HTTP method.
    pub method: String,
    /// Why it was not sent.
    pub reason: Reason,
}

/// Why a request was not sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    /// Its method could change the site.
    Method,
    /// It submits a form.
    Form,
    /// Others like it have added to a cart, cast a vote or the like.
    Act,
    /// It goes to a known analytics or advert service.
    Tracker,
    /// It repeats earlier requests but for the time or a random number.
    Polling,
    /// The answers to those before it have only moved a cursor. The page is left waiting for it.
    LongPoll,
    /// The page has made too many requests.
    TooMany,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Method => "not GET or HEAD",
            Self::Form => "form submission",
            Self::Act => "an action, like those that were sampled",
            Self::Tracker => "analytics or advert",
            Self::Polling => "repeated polling",
            Self::LongPoll => "a long poll",
            Self::TooMany => "too many requests from one page",
        })
    }
}

/// Why exploring stopped. What was found until then is kept in every case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ended {
    /// Nothing was left to do.
    #[default]
    Explored,
    /// [`Options::time_budget`] was spent.
    TimeBudget,
    /// [`Options::action_budget`] was spent.
    ActionBudget,
    /// The page or the browser stopped answering.
    Hung,
    /// The page or the browser died, or took too much memory.
    Crashed,
    /// The caller answered [`Answer::Abort`].
    Aborted,
}

/// A fault that is not the page's.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The profile's folder could not be made.
    #[error("cannot create a browser profile in {}: {source}", folder.display())]
    Profile {
        /// [`Settings::scratch`].
        folder: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// Chromium did not start, or did not answer.
    #[error("cannot start {}: {reason}", program.display())]
    Launch {
        /// [`Settings::program`].
        program: PathBuf,
        /// The system's reason, or the program's last words.
        reason: String,
    },
    /// Only web pages are rendered.
    #[error("cannot render {0}: not an http or https URL")]
    Scheme(String),
}
