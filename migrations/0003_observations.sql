-- Format 3: the rotation of each face, and one review question for each face of a shoot.

alter table face_vectors add column roll_degrees real not null default 0;

create index faces_review_by_cluster on faces (cluster_id, review_priority desc, id desc) where review_priority > 0;

-- Earlier formats counted a repeated caption as evidence. With every story pending, the next run learns them all again.
insert into pending_changes (story_key) select key from stories where status = 'done' order by key;
