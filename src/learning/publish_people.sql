-- Applies staged_people and staged_aliases to people and aliases.
-- Stories that arrived during the run can have created people and aliases that the run has not seen.

-- The table statistics predate the run, so the planner may expect few rows and scan these tables once for each.
create index on staged_people (id);
create index on staged_aliases (normalized_name);

-- A run neither renames a curated person nor merges them into another.
update staged_people as new set name = people.name from people where people.id = new.id and people.is_curated;

delete from staged_people as new using people
where people.id = new.id and people.is_curated and new.merged_into is not null;

update people
set (name, mention_count, linkable_count, pictured_count, expected_pictured_count, merged_into)
  = (new.name, new.mention_count, new.linkable_count, new.pictured_count, new.expected_pictured_count, null)
from staged_people as new
where people.id = new.id and new.merged_into is null
  and (people.name, people.mention_count, people.linkable_count, people.pictured_count,
       people.expected_pictured_count, people.merged_into)
      is distinct from
      (new.name, new.mention_count, new.linkable_count, new.pictured_count, new.expected_pictured_count, null);

update people set merged_into = new.merged_into
from staged_people as new
where new.merged_into is not null and people.id = new.id;

-- An old id resolves to the current person in one step, however many merges lie between them.
update people set merged_into = new.merged_into
from staged_people as new
where new.merged_into is not null and people.merged_into = new.id;

-- A story that has kept its newer links can still refer to a person whom the run has merged.
with merges as (select id, merged_into from staged_people where merged_into is not null),
updated_mentions as (update mentions set person_id = merged_into from merges where person_id = merges.id)
update faces set person_id = merged_into from merges where person_id = merges.id;

update faces set suggested_person_id = merged_into
from staged_people as new
where suggested_person_id = new.id and merged_into is not null;

update people set (mention_count, linkable_count, pictured_count, expected_pictured_count) = (0, 0, 0, 0)
where mention_count > 0
  and not exists (select from staged_people as new where new.id = people.id and new.merged_into is null);

-- The run has not seen the people whom only pending stories mention, or whose only mentions decisions have displaced.
create temporary table unseen_people on commit drop as
select mentions.person_id from mentions join pending_changes using (story_key)
union select displaced_person_id from mentions where displaced_person_id is not null
except select id from staged_people;
create index on unseen_people (person_id);

-- An editor's choice of a name's default person takes precedence, and so does a default that the run has not seen.
update staged_aliases as new set is_default = false
from aliases as old
where old.normalized_name = new.normalized_name and old.is_default
  and (old.is_editor_confirmed or exists (select from unseen_people where person_id = old.person_id));

delete from aliases as old
where not old.is_editor_confirmed
  and not exists (select from staged_aliases as new where row(new.*) = row(old.*))
  and not exists (select from unseen_people where person_id = old.person_id);

insert into aliases table staged_aliases except table aliases on conflict do nothing;

-- A confirmed alias is not replaced above, and becomes the default if its name has lost the previous one.
update aliases as old set is_default = true
from staged_aliases as new
where (old.normalized_name, old.person_id) = (new.normalized_name, new.person_id)
  and new.is_default and not old.is_default and not old.is_removed
  and not exists (select from aliases where normalized_name = old.normalized_name and is_default);
