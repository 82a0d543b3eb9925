-- Format 4: what several editors need to work at once, and an edit log that shows each change.

alter table stories
    -- Counts the changes by editors and clients, and none by a learning run. It is part of the story's ETag.
    add revision bigint not null default 0,
    add file_name text,
    -- The key, feed or hot folder through which the story came.
    add source text,
    -- While the story is queued again with the same faces: the person of each of its earlier names, by text.
    add previous_people jsonb;
create index on stories (source) where source is not null;

-- An editor has removed the alias. The row remains, so that no learning run adds it again.
alter table aliases add is_removed boolean not null default false;

create index on people using gin (external_ids jsonb_path_ops) where external_ids <> '{}';

-- Whom the mention meant before a confirmed face gave it to another person. It returns to them with an undo.
alter table mentions add displaced_person_id bigint references people;
create index on mentions (displaced_person_id) where displaced_person_id is not null;

-- The face is none of `rejected_person_ids`, and may be any other person of its story.
alter table decisions add is_exclusion boolean not null default false;

-- The latest decision about each face, with merged people resolved. Exclusions accumulate.
create or replace view current_decisions as
select distinct on (face_id) face_id, edit_id, current_person(person_id) as person_id,
       array(select current_person(unnest(rejected_person_ids)) from decisions as other
             where other.face_id = decisions.face_id
                 and (other.edit_id = decisions.edit_id or other.is_exclusion and decisions.is_exclusion)
       ) as rejected_person_ids,
       is_exclusion
from decisions order by face_id, edit_id desc;

alter table edits
    -- Set if the edit concerns one story. It outlives the story.
    add story_key bigint,
    -- A sample of the decided faces, which remains after an undo.
    add face_ids bigint[] not null default '{}',
    -- The person to whom all the decided faces were linked before.
    add previous_person_id bigint references people,
    -- For an update: `{"field": [before, after]}`. It is cleared together with `undo_snapshot`.
    add changes jsonb;
create index on edits (story_key) where story_key is not null;

update edits set story_key = (select story_key from faces where id = edits.face_id),
                 face_ids = array(select face_id from decisions where edit_id = edits.id
                                  union select edits.face_id where edits.face_id is not null order by 1 limit 8);

-- The requests with an `Idempotency-Key` that have made or undone an edit.
create table edit_requests (
    hash bytea primary key,
    edit_id bigint not null references edits
);

-- The rows remain after an undo, for the edit log.
create table caption_corrections (
    edit_id bigint primary key references edits,
    story_key bigint not null references stories on delete cascade,
    previous_caption text,
    caption text not null,
    -- The story's source has since sent another caption, or the same one after the correction was undone.
    is_superseded boolean not null default false
);
create index on caption_corrections (story_key);

-- The story that each editor is reviewing, which the review queue gives to no other.
create table review_reservations (
    story_key bigint primary key references stories on delete cascade,
    session text not null,
    expires_at timestamptz not null
);

-- Pairs that an editor has found to be two people.
create table dismissed_duplicates (
    person_id bigint not null references people,
    other_person_id bigint not null references people,
    primary key (person_id, other_person_id),
    check (person_id < other_person_id)
);
create index on dismissed_duplicates (other_person_id);

-- The terms by which a search finds an alias, as `IndexTerm` describes them. The cost keeps the planner from
-- computing them for every row.
create function list_alias_terms(alias text, normalized_name text, search_text text) returns tsvector
language plpgsql immutable strict parallel safe cost 200 as $$
declare
    has_apostrophe boolean = alias ~ '[''’ʼ]';
    terms text[] = '{}';
    name text;
    words text[];
begin
    foreach name in array array[normalized_name, nullif(search_text, normalized_name)] loop
        continue when name is null;
        words = string_to_array(name, ' ');
        for word_index in 1..cardinality(words) loop
            terms = terms || array[words[word_index], array_to_string(words[word_index:word_index + 1], ''),
                                   array_to_string(words[word_index:word_index + 2], '')];
            for char_index in 1..length(words[word_index]) loop
                terms = terms || ('~' || overlay(words[word_index] placing '' from char_index for 1));
                -- A normalised name does not show where the apostrophe was, so every suffix is a term.
                if has_apostrophe then terms = terms || substr(words[word_index], char_index); end if;
            end loop;
        end loop;
    end loop;
    return array_to_tsvector(array_remove(terms, ''));
end $$;

drop index aliases_array_to_tsvector_idx;
create index aliases_by_term on aliases using gin (list_alias_terms(text, normalized_name, search_text));

create index on edits (id) where kind = 'split';
create index on stories (created_at);
