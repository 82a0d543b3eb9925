//! Completes the OpenAPI document that utoipa derives from the handlers.

use axum::http::Method;
use utoipa::openapi::{
    Content, HeaderBuilder, KnownFormat, Object, ObjectBuilder, OpenApi, Ref, RefOr, ResponseBuilder, Schema,
    SchemaFormat, Type,
    path::Operation,
    schema::{ArrayItems, SchemaType},
    security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
};

use super::{
    access::Scope,
    problem::{self, Problem},
};

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "Cutline",
        description = "Links the names in news captions to the faces in their photos. Errors are RFC 9457 problem documents.",
    ),
    components(schemas(Problem))
)]
struct BaseDocument;

pub(super) fn complete_document(routes_document: OpenApi) -> OpenApi {
    let mut document = <BaseDocument as utoipa::OpenApi>::openapi().merge_from(routes_document);
    for (_, _, operation) in list_operations(&mut document) {
        operation.responses.responses.insert("default".into(), build_problem_response("A problem").into());
        adapt_operation_for_generators(operation);
    }
    for (name, schema) in &mut document.components.get_or_insert_default().schemas {
        adapt_schema_for_generators(name, schema);
    }
    document
}

/// Yields each operation with its method and route pattern.
pub(super) fn list_operations(document: &mut OpenApi) -> impl Iterator<Item = (Method, &str, &mut Operation)> {
    document.paths.paths.iter_mut().flat_map(|(pattern, item)| {
        let methods = [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE];
        let operations = [&mut item.get, &mut item.post, &mut item.put, &mut item.patch, &mut item.delete];
        let pairs = methods.into_iter().zip(operations);
        pairs.filter_map(|(method, operation)| Some((method, pattern.as_str(), operation.as_mut()?)))
    })
}

/// Declares that every operation in `document` needs `scope`, and the responses that reject a key.
pub(super) fn add_security_requirement(document: &mut OpenApi, scope: Scope) {
    let retry_after =
        HeaderBuilder::new().schema(Some(Object::with_type(Type::Integer))).description(Some("In seconds"));
    let rate_limited = build_problem_response("The key has exceeded its rate limit");
    let forbidden = "The key's scope is insufficient, or a request with a session cookie comes from another origin";
    let responses = [
        ("401", "Unauthorized", build_problem_response("The key is missing, unknown or revoked")),
        ("403", "Forbidden", build_problem_response(forbidden)),
        ("429", "TooManyRequests", rate_limited.header("Retry-After", retry_after.build())),
    ];
    for (_, _, operation) in list_operations(document) {
        operation.security = Some(vec![SecurityRequirement::new("key", [scope.to_string()])]);
        let description = operation.description.take().map(|text| text + "\n\n").unwrap_or_default();
        operation.description = Some(format!("{description}Needs the scope `{scope}`."));
        for (status, name, _) in &responses {
            operation.responses.responses.insert((*status).into(), Ref::from_response_name(*name).into());
        }
    }
    let components = document.components.get_or_insert_default();
    components.add_security_scheme("key", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    components.responses.extend(responses.map(|(_, name, response)| (name.into(), response.into())));
}

fn build_problem_response(description: &str) -> ResponseBuilder {
    let content = Content::new(Some(Ref::from_schema_name("Problem")));
    ResponseBuilder::new().description(description).content(problem::MEDIA_TYPE, content)
}

fn adapt_operation_for_generators(operation: &mut Operation) {
    let parameters = operation.parameters.iter_mut().flatten().filter_map(as_inline);
    parameters.filter_map(|parameter| parameter.schema.as_mut()).for_each(remove_null_type);
    // An XML document declares its own encoding, so it is sent as bytes.
    if let Some(body) = operation.request_body.as_mut().and_then(as_inline) {
        body.content.entry("application/xml".into()).and_modify(|content| *content = build_binary_content());
    }
    for response in operation.responses.responses.values_mut().filter_map(as_inline) {
        // Generators support few media types, and omit a response that has none of them.
        if response.content.keys().any(|media_type| media_type.starts_with("image/") || media_type.ends_with("+xml")) {
            response.content.insert("application/octet-stream".into(), build_binary_content());
            response.content.values_mut().for_each(|content| *content = build_binary_content());
        }
    }
}

fn adapt_schema_for_generators(name: &str, schema: &mut RefOr<Schema>) {
    let RefOr::T(Schema::Object(object)) = schema else { return };
    if name.ends_with("Form") {
        object.properties.values_mut().for_each(remove_null_type);
    }
    // An inline copy of the item schema would generate a second class, which no other operation accepts.
    if let Some(item_name) = name.strip_prefix("Page_")
        && let Some(RefOr::T(Schema::Array(array))) = object.properties.get_mut("items")
    {
        array.items = ArrayItems::RefOrSchema(Box::new(Ref::from_schema_name(item_name).into()));
    }
}

fn build_binary_content() -> RefOr<Content> {
    let binary = SchemaFormat::KnownFormat(KnownFormat::Binary);
    Content::new(Some(ObjectBuilder::new().schema_type(Type::String).format(Some(binary)))).into()
}

/// A header or a form field can be omitted but cannot be null: a generated client would send a string such as "None".
fn remove_null_type(schema: &mut RefOr<Schema>) {
    let schema_type = match schema {
        RefOr::T(Schema::Object(object)) => &mut object.schema_type,
        RefOr::T(Schema::Array(array)) => &mut array.schema_type,
        _ => return,
    };
    if let SchemaType::Array(types) = schema_type
        && let [value_type, Type::Null] = &types[..]
    {
        *schema_type = SchemaType::Type(value_type.clone());
    }
}

fn as_inline<T>(value: &mut RefOr<T>) -> Option<&mut T> {
    if let RefOr::T(inline) = value { Some(inline) } else { None }
}
