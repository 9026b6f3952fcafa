//! What an audit learns of a page, step by step; see `page/inspect.js`. All of it comes from the page, untrusted.

use serde::Deserialize;

/// One thing that the reader did, and what it brought to the main frame.
#[derive(Clone, Debug)]
pub struct Step {
    /// What the reader did.
    pub action: Action,
    /// Where in [`Rendering::found`](crate::Rendering::found) its finds begin.
    pub first_found: usize,
    /// Empty if exploring ended during the step.
    pub survey: Survey,
}

/// What the reader did.
#[derive(Clone, Debug)]
pub enum Action {
    /// Opened the page, or went back within it.
    Load,
    /// Scrolled the page or a pane.
    Scroll,
    /// Clicked this.
    Click(Element),
}

/// What a page shows that it did not show before.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Survey {
    /// Visible text nodes.
    pub texts: Vec<String>,
    /// Elements with a URL. A hidden link comes again when it is revealed.
    pub bearers: Vec<Bearer>,
    /// Canvases on show.
    pub canvases: Vec<Canvas>,
    /// Where scripts tried to POST and wait for the answer.
    pub posts: Vec<String>,
    /// Whether a script has asked for the date so far.
    pub reads_clock: bool,
}

/// An element of the live page.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Element {
    /// Its tag name.
    pub name: String,
    /// Its first attributes.
    pub attributes: Vec<(String, String)>,
    /// The start of its text.
    pub text: String,
    /// Its parent's name and first class, as in `li.next`.
    pub within: String,
}

/// An element that names a URL.
#[derive(Clone, Debug, Deserialize)]
pub struct Bearer {
    /// Absolute, with no fragment.
    pub url: String,
    /// The element.
    pub element: Element,
    /// For a link: why no reader can see it, nor reveal it.
    pub obstacle: Option<String>,
    /// For an image that has loaded: its longer side, in pixels.
    pub side: u32,
}

/// A drawing surface.
#[derive(Clone, Debug, Deserialize)]
pub struct Canvas {
    /// The element.
    pub element: Element,
    /// Its size, as a share of the screen.
    pub share: f64,
}
