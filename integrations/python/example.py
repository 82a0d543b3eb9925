"""Posts a story with a generated client, and saves all the faces of its people.

Usage: CUTLINE_URL=... CUTLINE_API_KEY=... python example.py PHOTO CAPTION
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from cutline_client import AuthenticatedClient
from cutline_client.api.faces import get_face_image, list_faces
from cutline_client.api.stories import post_story
from cutline_client.models import PersonFace, Problem, Story, StoryForm
from cutline_client.types import UNSET, File, Unset

Answer = TypeVar("Answer")


def checked(answer: Answer | Problem | None) -> Answer:
    """Any call may answer with a problem, whose detail names the remedy."""
    if answer is None or isinstance(answer, Problem):
        raise RuntimeError(answer.detail if answer else "the answer is empty")
    return answer


def post(client: AuthenticatedClient, photo: Path, caption: str) -> Story:
    with photo.open("rb") as file:
        form = StoryForm(image=File(file, file_name=photo.name), caption=caption)
        return checked(post_story.sync(client=client, body=form))


def faces_of(client: AuthenticatedClient, person_id: int) -> Iterator[PersonFace]:
    cursor: str | Unset | None = UNSET
    while cursor is not None:
        page = checked(list_faces.sync(client=client, person_id=person_id, cursor=cursor))
        yield from page.items
        cursor = page.next_ or None


def main(photo: str, caption: str) -> None:
    client = AuthenticatedClient(os.environ["CUTLINE_URL"], token=os.environ["CUTLINE_API_KEY"])
    for link in post(client, Path(photo), caption).links:
        for face in faces_of(client, link.person_id):
            crop = Path(f"face-{face.id}.jpg")
            crop.write_bytes(checked(get_face_image.sync(face.id, client=client)).payload.read())
            print(f"{link.name}\t{face.state}\t{crop}")


if __name__ == "__main__":
    main(*sys.argv[1:])
