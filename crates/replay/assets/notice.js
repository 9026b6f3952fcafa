// Tells the banner which missing page has taken the frame.

parent.postMessage({ place: location.pathname + location.search, title: document.title }, "*");
