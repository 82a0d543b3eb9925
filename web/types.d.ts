// Global types for the JSDoc annotations. scripts/check-web generates api.d.ts from the OpenAPI document.

type Schemas = import("./api").components["schemas"];

type ArchiveStatus = Schemas["ArchiveStatus"];
type Cluster = Schemas["Cluster"];
type Duplicate = Schemas["Duplicate"];
type Edit = Schemas["Edit"];
type Erasure = Schemas["Erasure"];
type Face = Schemas["StoryFace"];
type LearningRun = Schemas["Run"];
type Link = Schemas["Link"];
type Mention = Schemas["StoryName"];
type Person = Schemas["Person"];
type PersonFace = Schemas["PersonFace"];
type Question = Schemas["Question"];
type Scope = Schemas["Scope"];
type Session = Schemas["Session"];
type Story = Schemas["Story"];

type Page<Item> = { items: Item[]; next: string | null };
type QueryParams = Record<string, string | number | null | undefined>;
/** The person to assign to a face, by id or by name. A null `person_id` leaves the face unnamed. */
type PersonAssignment = { person_id?: number | null; name?: string };
type StoryVersion = Pick<Story, "id" | "etag">;
/** `path` omits `/v1`. `etags` are the versions that the editor saw. */
type EditRequest = { method: "POST" | "PUT" | "PATCH" | "DELETE"; path: string; body?: object; etags?: string[] };
/** The result of an action. `description` is a sentence without its full stop. */
type Change = { description: string; undoRequest?: EditRequest };

type Child = Node | string | false | null | undefined | Child[];
type Props = Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>;

/** `id` is the path parameter. `signal` is aborted on the next navigation. */
type RouteContext = { id: string; query: URLSearchParams; signal: AbortSignal };
/** `navHref` is the route's link in the header. */
type Route = { render: (context: RouteContext) => Node | Promise<Node>; navHref?: string };
