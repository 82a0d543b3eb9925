//! A client that makes the requests of Superdesk's HTTP push, in Superdesk's order and format.

use hmac::{Hmac, KeyInit, Mac};
use serde_json::Value;
use sha1::Sha1;

use crate::support::{Client, Response};

pub struct SuperdeskClient<'a> {
    pub client: &'a Client,
    /// `None` omits the signature.
    pub secret: Option<&'a str>,
}

impl SuperdeskClient<'_> {
    fn get_url(&self, path: &str) -> String {
        format!("{}/v1/superdesk/desk/{path}", self.client.url)
    }

    pub fn post(&self, path: &str, content_type: &str, body: Vec<u8>) -> Response {
        let mut request = self.client.http.post(self.get_url(path)).header("content-type", content_type);
        if let Some(secret) = self.secret {
            let mac = Hmac::<Sha1>::new_from_slice(secret.as_bytes()).unwrap().chain_update(&body).finalize();
            request = request.header("x-superdesk-signature", format!("sha1={}", hex::encode(mac.into_bytes())));
        }
        Response::fetch(request.body(body))
    }

    pub fn get_asset_status(&self, media_id: &str) -> u16 {
        Response::fetch(self.client.http.get(self.get_url(&format!("assets/{media_id}")))).status
    }

    pub fn send_asset(&self, media_id: &str, file: &[u8]) -> Response {
        let preamble = format!(
            "--edge\r\nContent-Disposition: form-data; name=\"media_id\"\r\n\r\n{media_id}\r\n\
             --edge\r\nContent-Disposition: form-data; name=\"media\"; filename=\"{media_id}\"\r\n\r\n"
        );
        let body = [preamble.as_bytes(), file, b"\r\n--edge--\r\n"].concat();
        self.post("assets", "multipart/form-data; boundary=edge", body)
    }

    pub fn send_item(&self, item: &Value) -> Response {
        self.post("items", "application/json", item.to_string().into())
    }

    /// Sends `assets` and then `item`, and returns the first result.
    pub fn publish(&self, item: &Value, assets: &[(&str, &[u8])]) -> Value {
        for (media_id, file) in assets {
            assert_eq!(self.get_asset_status(media_id), 404);
            assert_eq!(self.send_asset(media_id, file).status, 201);
            assert_eq!(self.get_asset_status(media_id), 200);
        }
        self.send_item(item).json()["items"][0].take()
    }
}
