-- What holds for the whole archive. There is exactly one row.
create table archive (
    only_row boolean primary key default true check (only_row),
    -- The model that made every stored vector. Vectors of two models are never compared.
    embedder text not null,
    -- The name of a file in the photo store, by which each process knows that it has the right one.
    photo_marker text,
    -- The hash of the key that a first start has made, so that further data folders make none.
    first_key bytea,
    -- From the last learning run: the mean face, and the totals behind P(n) and P(f).
    centre real[],
    mentions bigint not null default 0,
    clustered_faces bigint not null default 0,
    -- Counts the changes that editors have made to people.
    curations bigint not null default 0
);

-- A revoked key keeps its row, so that a data folder which still holds it does not add it again.
create table api_keys (
    id bigint generated always as identity primary key,
    name text not null,
    hash bytea not null unique,
    scope text not null check (scope in ('read', 'write', 'admin')),
    -- Null for the service's own setting.
    calls_per_minute integer check (calls_per_minute > 0),
    created_at timestamptz not null default now(),
    revoked_at timestamptz
);
create unique index on api_keys (name) where revoked_at is null;

-- The page's sessions. The token is only in the browser's cookie.
create table sessions (
    hash bytea primary key,
    -- The hash of the key that began it, which takes the token to read.
    masked_key bytea not null,
    expires_at timestamptz not null
);

-- The name clusters. A row outlives a merge, so that an old id still resolves.
create table people (
    id bigint generated always as identity primary key,
    -- Empty once no story mentions the person any more.
    name text not null,
    merged_into bigint references people,
    -- An editor has worked on this person, so learning neither renames them nor merges them away.
    curated boolean not null default false,
    -- Which of the archive's curations was the last. A run that has not seen it leaves the person alone.
    curation bigint not null default 0,
    external_ids jsonb not null default '{}',
    erased_at timestamptz,
    -- From the last learning run: all mentions; those beside a face; and of these,
    -- how many were pictured and how many the wording alone would have pictured.
    mentions integer not null default 0,
    chances real not null default 0,
    pictured real not null default 0,
    expected real not null default 0
);
create index people_by_fame on people (mentions desc, id desc) where merged_into is null;
create index on people (merged_into) where merged_into is not null;
create index on people (id) where erased_at is not null;
create index on people (curation) where curation > 0;

create table spellings (
    spelling text not null,
    person_id bigint not null references people,
    -- The commonest form, with its case and accents.
    text text not null,
    searchable text not null,
    -- Namesakes share a spelling. This one is meant where no face says otherwise.
    usual boolean not null,
    -- Kept by every learning run, on an editor's word.
    vouched boolean not null default false,
    primary key (spelling, person_id)
);
create unique index on spellings (spelling) where usual;
create index on spellings (person_id);
create index on spellings (searchable);
create index on spellings using gin (array_to_tsvector(string_to_array(searchable, ' ')));

create table stories (
    key bigint generated always as identity primary key,
    id text not null unique,
    status text not null check (status in ('queued', 'done', 'failed')),
    error text,
    caption text,
    given_names text[] not null,
    -- Of the photo, caption and names together: the same story again is not analysed again.
    fingerprint bytea not null,
    -- The path in the photo store.
    photo text not null unique,
    photo_hash bytea not null,
    media_type text not null,
    width integer not null,
    height integer not null,
    -- The XMP file that came beside the photo.
    sidecar text,
    faces_left_out integer not null default 0,
    -- How many analyses in a row have begun and never ended, of those that followed an interrupted job.
    crashes smallint not null default 0,
    -- Stands for the set of names, by which a resent story is known.
    cast_hash bigint not null default 0,
    -- A digest of its sure links at its last event. Null until it has been analysed.
    announced bigint,
    created_at timestamptz not null default now(),
    updated_at timestamptz not null default now()
);
create index on stories (status, key) where status <> 'done';
create index on stories (photo_hash);

-- The photos of deleted and replaced stories, until their files are gone too.
create table discarded_photos (photo text primary key);

create function discard_photo() returns trigger language plpgsql as $$
begin insert into discarded_photos values (old.photo) on conflict do nothing; return null; end $$;
create trigger deleted after delete on stories for each row execute function discard_photo();
create trigger replaced after update of photo on stories for each row when (old.photo <> new.photo) execute function discard_photo();

-- The newest version seen of a feed's picture or article. It outlives the story, so a late version brings none back.
create table versions (
    id text primary key,
    number bigint,
    created timestamptz,
    withdrawn boolean not null
);

-- The standing items that have brought a picture: articles, or the picture itself if it came alone.
create table carriers (
    item_id text not null,
    story_id text not null,
    primary key (item_id, story_id)
);
create index on carriers (story_id);

-- The files that Superdesk has sent ahead of their item; empty for one that is no usable photo.
-- Unlogged, since Superdesk sends again what a crash has lost.
create unlogged table pushed_files (
    source text not null,
    media_id text not null,
    file bytea not null,
    at timestamptz not null default now(),
    primary key (source, media_id)
);

-- The files that have been read in watched folders, so that a start reads only those that have changed.
create table watched_files (
    id text primary key,
    folder text not null,
    path text not null,
    stamp text not null,
    story_id text,
    error text,
    gone boolean not null,
    read_at timestamptz not null
);
create index on watched_files (read_at desc, id desc) where not gone;

create table names (
    id bigint generated always as identity primary key,
    story_key bigint not null references stories on delete cascade,
    ordinal integer not null,
    text text not null,
    spans jsonb not null,
    position text,
    "row" smallint,
    pictured real not null,
    -- Not from the caption: it stands for an editor's decision, and goes with it.
    added boolean not null default false,
    -- Null only inside the transaction that stores the story.
    person_id bigint references people
);
create index on names (story_key);
create index on names (person_id, story_key);

create table faces (
    id bigint generated always as identity primary key,
    story_key bigint not null references stories on delete cascade,
    ordinal integer not null,
    x real not null,
    y real not null,
    w real not null,
    h real not null,
    score real not null,
    -- The box of an erased face stays, unseen, because the cues of its caption count it.
    erased_for bigint references people,
    -- All that follows is learned.
    named real not null default 0,
    cluster_id bigint,
    -- The link: null in all of these columns, or in none.
    name_id bigint,
    person_id bigint references people,
    confidence real,
    -- From this story alone.
    confidence_alone real,
    reason text,
    like_stories smallint,
    -- Above 0 for the exemplars, which stand for their person when new faces are compared.
    teaches real not null default 0,
    suggested_id bigint references people,
    suggested_confidence real,
    -- Above 0 in the review queue.
    worth real not null default 0,
    check (num_nulls(name_id, person_id, confidence, confidence_alone, reason, like_stories) in (0, 6))
);
create index on faces (story_key);
create index faces_best_first on faces (person_id, confidence desc, id desc) where person_id is not null;
create index on faces (person_id) where teaches > 0;
create index on faces (cluster_id) where cluster_id is not null;
create index on faces (suggested_id) where suggested_id is not null;
create index on faces (worth desc, id desc) where worth > 0;
create index on faces (erased_for) where erased_for is not null;

create function crop_url(face bigint) returns text immutable strict language sql
return '/v1/faces/' || face::text || '/image';

-- The biometric data, apart from the rows that learning rewrites.
create table face_vectors (
    face_id bigint primary key references faces on delete cascade,
    pixels real not null,
    sharpness real not null,
    turn real not null,
    strength real not null,
    -- Little-endian 32-bit floats; null for a face too poor to recognise.
    vector bytea
);

-- What `cutline reanalyse` has embedded so far. No answer comes from these until they all replace the vectors above.
create table next_vectors (
    face_id bigint not null references faces on delete cascade,
    embedder text not null,
    -- Null for a face that was not found again.
    vector bytea,
    primary key (face_id, embedder)
);

-- A cache: crops are cut when they are first asked for.
create table face_crops (
    face_id bigint primary key references faces on delete cascade,
    jpeg bytea not null
);

create table face_clusters (
    id bigint primary key,
    faces integer not null,
    -- Fewer than half of them are linked.
    unnamed boolean not null
);
create index on face_clusters (faces desc, id desc) where unnamed and faces > 1;

-- P(f|n) and P(n|f).
create table pairs (
    person_id bigint not null references people,
    cluster_id bigint not null,
    support real not null,
    p_face_given_name real not null,
    p_name_given_face real not null,
    primary key (person_id, cluster_id)
);
create index on pairs (cluster_id);
create index pairs_best_first on pairs (support desc, person_id desc, cluster_id desc);

-- P(n) and P(f) are kept as counts, or each new story would change every row.
create view name_probabilities as
select people.id as person_id, (people.mentions::float8 / greatest(archive.mentions, 1))::real as p
from people, archive;

create view face_probabilities as
select face_clusters.id as cluster_id, (faces::float8 / greatest(clustered_faces, 1))::real as p
from face_clusters, archive;

-- The changes that no learning run has seen yet.
create table unlearned (
    id bigint generated always as identity primary key,
    story_key bigint not null,
    -- Who has lost a name, or which cluster a face.
    person_id bigint,
    cluster_id bigint,
    at timestamptz not null default now()
);
create index on unlearned (story_key);

create function note_lost_name() returns trigger language plpgsql as $$
begin insert into unlearned (story_key, person_id) values (old.story_key, old.person_id); return null; end $$;
create trigger lost after delete on names for each row execute function note_lost_name();

create function note_lost_face() returns trigger language plpgsql as $$
begin insert into unlearned (story_key, cluster_id) values (old.story_key, old.cluster_id); return null; end $$;
create trigger lost after delete on faces for each row when (old.cluster_id is not null) execute function note_lost_face();

create table learning_runs (
    id bigint generated always as identity primary key,
    status text not null default 'queued' check (status in ('queued', 'running', 'done', 'failed')),
    periodic boolean not null,
    -- It may learn only around the changes.
    catch_up boolean not null,
    settings jsonb not null,
    report jsonb,
    error text,
    -- How many processes have ended while they carried it out.
    crashes smallint not null default 0,
    created_at timestamptz not null default now(),
    started_at timestamptz,
    finished_at timestamptz
);
-- However many processes keep time, one periodic run is enough.
create unique index on learning_runs (periodic) where periodic and status in ('queued', 'running');

-- The log of what editors have done. It holds ids, and names only where undoing needs them.
create table edits (
    id bigint generated always as identity primary key,
    kind text not null,
    -- The name of the API key.
    key text not null,
    at timestamptz not null default now(),
    person_id bigint references people,
    -- Who was merged into the person, or whom the person was split from.
    other_person_id bigint references people,
    face_id bigint,
    faces integer not null default 0,
    -- The two people and their spellings as they were.
    before jsonb,
    undone_at timestamptz,
    undone_by text
);
create index on edits (face_id) where face_id is not null;
create index on edits (person_id);
create index on edits (other_person_id) where other_person_id is not null;

-- Who a face is; null for none of its story's names. The latest holds, and undoing an edit deletes its rows.
create table decisions (
    face_id bigint not null references faces on delete cascade,
    edit_id bigint not null references edits,
    person_id bigint references people,
    -- For a rejection: whom the story named at the time. It says nothing of those whom a mended caption adds.
    denied bigint[] not null,
    primary key (face_id, edit_id)
);
create index on decisions (edit_id);
create index on decisions (person_id);

-- Whom a name in a story means, after a merge or a split. It goes by the text, so it survives a re-post.
create table pins (
    story_key bigint not null references stories on delete cascade,
    text text not null,
    edit_id bigint not null references edits,
    person_id bigint not null references people,
    previous_id bigint not null references people,
    primary key (story_key, text, edit_id)
);
create index on pins (edit_id);

-- Where an erased person's face is, so that it stays erased when the photo comes again.
create table erased_faces (
    photo_hash bytea not null,
    x real not null,
    y real not null,
    person_id bigint not null references people,
    primary key (photo_hash, x, y)
);
create index on erased_faces (person_id);

-- An old id stands for the person it was merged into.
create function current_person(id bigint) returns bigint stable strict language sql
return (select coalesce(merged_into, people.id) from people where people.id = current_person.id);

-- The decision that holds for each face.
create view standing_decisions as
select distinct on (face_id) face_id, edit_id, current_person(person_id) as person_id,
       array(select current_person(unnest(denied))) as denied
from decisions order by face_id, edit_id desc;

-- What events say of a story's people. The threshold is align::SURE.
create view sure_links as
select story_key, faces.id as face_id, x, jsonb_build_object(
    'person_id', person_id, 'name', name, 'external_ids', external_ids, 'face_id', faces.id,
    'box', jsonb_build_object('x', x, 'y', y, 'w', w, 'h', h),
    'state', case reason when 'confirmed' then 'confirmed' else 'sure' end) as link
from faces join people on people.id = person_id
where confidence >= 0.9::real or reason = 'confirmed';

-- Events as their transactions write them. They hold no person, so an erasure has nothing to remove from them.
create table new_events (
    id bigint generated always as identity primary key,
    kind text not null,
    story_id text not null,
    at timestamptz not null default now()
);

-- The feed. Events move here once they have committed, and are numbered without gaps as they do, so none ever
-- appears behind a reader's cursor.
create table events (
    id bigint primary key,
    kind text not null,
    story_id text not null,
    at timestamptz not null
);

-- The feed holds the events after `pruned`, up to `latest`. There is exactly one row.
create table feed (
    only_row boolean primary key default true check (only_row),
    pruned bigint not null default 0,
    latest bigint not null default 0
);
insert into feed default values;

-- Writes an event for each finished story whose sure links are not those that it was last announced with.
-- Ingest calls it for every story, so it is planned once, and for an archive of any size.
create function announce(keys bigint[]) returns void language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    -- To wait for a story here could deadlock. The next learning run announces any that is passed over.
    locked bigint[] = array(select key from stories where key = any(keys) for no key update skip locked);
begin
    insert into unlearned (story_key)
    select key from stories where key = any(array(select unnest(keys) except select unnest(locked)));

    with current as materialized (
        select key, announced as before, hashtextextended(
            array(select link from sure_links where story_key = key order by face_id)::text, 0) as digest
        from stories where key = any(locked) and status = 'done'),
    changed as (
        update stories set announced = digest from current
        where stories.key = current.key and digest is distinct from before returning id, before)
    insert into new_events (kind, story_id)
    select case when before is null then 'story.analysed' else 'story.links_changed' end, id from changed;
end $$;

-- Each reads the feed by itself, so one that fails holds up no other.
create table webhooks (
    id bigint generated always as identity primary key,
    url text not null,
    -- Signing needs the secret itself, not a hash.
    secret bytea not null,
    enabled boolean not null default true,
    -- Every event up to this one has been delivered, or is in webhook_failures.
    cursor bigint not null,
    -- Events that were pruned undelivered.
    missed bigint not null default 0,
    failures_in_a_row integer not null default 0,
    paused_until timestamptz not null default now(),
    last_error text,
    last_delivered_at timestamptz,
    created_at timestamptz not null default now()
);

create table webhook_failures (
    webhook_id bigint not null references webhooks on delete cascade,
    event_id bigint not null,
    attempts integer not null,
    error text not null,
    failed_at timestamptz not null,
    retry_at timestamptz not null,
    primary key (webhook_id, event_id)
);
create index on webhook_failures (webhook_id, retry_at);
