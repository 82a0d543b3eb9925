//! Pauses or fails a page's write requests, by wrapping its `fetch`. A reload removes the wrapper.

use crate::support::{browser::Browser, wait_until};

const WRAPPER_SCRIPT: &str = r#"(() => {
    const realFetch = fetch;
    const network = (window.network = { mode: "Normal", pausedRequests: [] });
    window.fetch = async (url, options) => {
        if (!options?.method || url.endsWith("/review/next")) return realFetch(url, options);
        if (network.mode === "Paused") await new Promise((resume) => network.pausedRequests.push(resume));
        if (network.mode === "Unavailable") return new Response("", { status: 503 });
        const response = await realFetch(url, options);
        if (network.mode === "ResponseLost") throw new TypeError("Failed to fetch");
        return response;
    };
})()"#;

#[derive(Debug)]
pub enum NetworkMode {
    Normal,
    /// Requests wait for the next mode.
    Paused,
    /// Requests get status 503 without reaching the service.
    Unavailable,
    /// The service handles each request, and `fetch` then rejects.
    ResponseLost,
}

pub fn set_network_mode(browser: &Browser, mode: NetworkMode) {
    browser.evaluate(&format!("window.network ?? {WRAPPER_SCRIPT}"));
    browser
        .evaluate(&format!("network.mode = '{mode:?}', network.pausedRequests.splice(0).forEach(resume => resume())"));
}

#[track_caller]
pub fn wait_for_paused_request(browser: &Browser) {
    wait_until("one request is paused", || browser.evaluate("network.pausedRequests.length") == 1);
}
