-- Renames tables, columns and functions to the terms of docs/glossary.md, and drops the objects that repeated a rule
-- of the Rust code. No stored value changes, apart from the keys in the undo snapshots.

drop view name_probabilities, face_probabilities, standing_decisions, sure_links;
drop function announce, crop_url;
drop function note_lost_name, note_lost_face cascade;

alter table names rename to mentions;
alter table spellings rename to aliases;
alter table pins rename to pinned_mentions;
alter table unlearned rename to pending_changes;
alter table new_events rename to pending_events;
alter table feed rename to event_feed;
alter table versions rename to feed_item_versions;
alter table carriers rename to feed_item_stories;

alter table archive rename first_key to first_key_hash;
alter table archive rename centre to mean_embedding;
alter table archive rename mentions to mention_count;
alter table archive rename curations to people_revision;
-- The sum of face_clusters.face_count, which nothing reads.
alter table archive drop clustered_faces;

alter table people rename curated to is_curated;
alter table people rename curation to revision;
alter table people rename mentions to mention_count;
alter table people rename chances to linkable_count;
alter table people rename pictured to pictured_count;
alter table people rename expected to expected_pictured_count;
alter index people_by_fame rename to people_by_mention_count;

alter table aliases rename spelling to normalized_name;
alter table aliases rename searchable to search_text;
alter table aliases rename usual to is_default;
alter table aliases rename vouched to is_editor_confirmed;

alter table stories rename crashes to crash_count;
alter table stories rename cast_hash to name_set_hash;
alter table stories rename announced to links_digest;

alter table mentions rename pictured to picturedness;
alter table mentions rename added to is_from_decision;

alter table faces rename erased_for to erased_person_id;
alter table faces rename named to namedness;
alter table faces rename name_id to mention_id;
alter table faces rename confidence_alone to prior_probability;
alter table faces rename like_stories to similar_story_count;
alter table faces rename teaches to exemplar_weight;
alter table faces rename suggested_id to suggested_person_id;
alter table faces rename worth to review_priority;

alter table face_vectors rename pixels to height_px;
alter table face_vectors rename turn to yaw;
alter table face_vectors rename strength to embedding_norm;

alter table face_clusters rename faces to face_count;
alter table face_clusters rename unnamed to is_unnamed;

alter table learning_runs rename catch_up to allows_incremental;
alter table learning_runs rename crashes to crash_count;

alter table edits rename key to key_name;
alter table edits rename faces to face_count;
alter table edits rename before to undo_snapshot;

alter table decisions rename denied to rejected_person_ids;
alter table pinned_mentions rename previous_id to previous_person_id;

alter table watched_files rename folder to directory;
alter table watched_files rename stamp to fingerprint;
alter table watched_files rename gone to is_missing;

alter table webhooks rename failures_in_a_row to consecutive_failures;

-- Postgres names an index, a sequence or a constraint after its table, and keeps that name when the table is renamed.
do $$
declare
    statement text;
begin
    for statement in
        with renamed (old_name, new_name) as (values
            ('names', 'mentions'), ('spellings', 'aliases'), ('pins', 'pinned_mentions'),
            ('unlearned', 'pending_changes'), ('new_events', 'pending_events'), ('feed', 'event_feed'),
            ('versions', 'feed_item_versions'), ('carriers', 'feed_item_stories'))
        select format('alter table %s rename to %I', oid::regclass, new_name || substr(relname, length(old_name) + 1))
        from renamed, pg_class
        where starts_with(relname, old_name || '_') and oid in (
            select indexrelid from pg_index where indrelid = new_name::regclass
            union select objid from pg_depend where refobjid = new_name::regclass and classid = 'pg_class'::regclass)
        union all
        select format('alter table %I rename constraint %I to %I',
                      new_name, conname, new_name || substr(conname, length(old_name) + 1))
        from renamed, pg_constraint
        where conrelid = new_name::regclass and contype in ('f', 'c') and starts_with(conname, old_name || '_')
    loop
        execute statement;
    end loop;
end $$;

-- An undo snapshot holds rows of `people` and `aliases` as JSON, keyed by column name.
update edits set undo_snapshot = jsonb_build_object(
    'people', (
        select coalesce(jsonb_agg(
            person - '{curated,curation,mentions,chances,pictured,expected}'::text[] || jsonb_build_object(
                'is_curated', person->'curated', 'revision', person->'curation', 'mention_count', person->'mentions',
                'linkable_count', person->'chances', 'pictured_count', person->'pictured',
                'expected_pictured_count', person->'expected')), '[]')
        from jsonb_array_elements(undo_snapshot->'people') as person),
    'aliases', (
        select coalesce(jsonb_agg(
            alias - '{spelling,searchable,usual,vouched}'::text[] || jsonb_build_object(
                'normalized_name', alias->'spelling', 'search_text', alias->'searchable', 'is_default', alias->'usual',
                'is_editor_confirmed', alias->'vouched')), '[]')
        from jsonb_array_elements(undo_snapshot->'spellings') as alias))
where undo_snapshot is not null;

-- An incremental run recounts the person of a deleted mention and the cluster of a deleted face.
create function record_deleted_mention() returns trigger language plpgsql as $$
begin insert into pending_changes (story_key, person_id) values (old.story_key, old.person_id); return null; end $$;
create trigger deleted after delete on mentions for each row execute function record_deleted_mention();

create function record_deleted_face() returns trigger language plpgsql as $$
begin insert into pending_changes (story_key, cluster_id) values (old.story_key, old.cluster_id); return null; end $$;
create trigger deleted after delete on faces for each row when (old.cluster_id is not null)
execute function record_deleted_face();

-- The latest decision about each face, with merged people resolved.
create view current_decisions as
select distinct on (face_id) face_id, edit_id, current_person(person_id) as person_id,
       array(select current_person(unnest(rejected_person_ids))) as rejected_person_ids
from decisions order by face_id, edit_id desc;

-- Writes an event for each analysed story in `keys` whose links of at least `min_confidence` differ from those at its
-- last event. The hashed JSON is part of the stored format: a change to it emits an event for every story.
-- Ingest calls this for every story, so it has one generic plan, which must suit an archive of any size.
create function emit_link_events(keys bigint[], min_confidence real) returns void language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
    -- Waiting for a row lock here could deadlock. The next learning run emits the events of the skipped stories.
    locked_keys bigint[] = array(select key from stories where key = any(keys) for no key update skip locked);
begin
    insert into pending_changes (story_key)
    select key from stories where key = any(array(select unnest(keys) except select unnest(locked_keys)));

    with digests as materialized (
        select key, links_digest as previous_digest, hashtextextended(array(
            select jsonb_build_object(
                'person_id', person_id, 'name', name, 'external_ids', external_ids, 'face_id', faces.id,
                'box', jsonb_build_object('x', x, 'y', y, 'w', w, 'h', h),
                'state', case reason when 'confirmed' then 'confirmed' else 'sure' end)
            from faces join people on people.id = person_id
            where story_key = key and confidence >= min_confidence order by faces.id)::text, 0) as digest
        from stories where key = any(locked_keys) and status = 'done'),
    changed as (
        update stories set links_digest = digest from digests
        where stories.key = digests.key and digest is distinct from previous_digest returning id, previous_digest)
    insert into pending_events (kind, story_id)
    select case when previous_digest is null then 'story.analysed' else 'story.links_changed' end, id from changed;
end $$;
