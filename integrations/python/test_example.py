"""The generated client against a running service. `scripts/test-client` provides both."""

import base64
import contextlib
import io
import os
import tempfile
import unittest
from pathlib import Path

from cutline_client import AuthenticatedClient
from cutline_client.api.stories import get_story_image, get_story_sidecar, list_stories, post_story
from cutline_client.models import StoryJson

from example import checked, main, post

PHOTOS = Path(os.environ["TEST_PHOTOS"])
CLIENT = AuthenticatedClient(os.environ["CUTLINE_URL"], token=os.environ["CUTLINE_API_KEY"])


class GeneratedClient(unittest.TestCase):
    def test_the_example_posts_a_story_and_fetches_the_persons_faces(self) -> None:
        post(CLIENT, PHOTOS / "obama.jpg", "Ana Voss poses for a portrait in Oslo.")
        with (
            tempfile.TemporaryDirectory() as directory,
            contextlib.chdir(directory),
            contextlib.redirect_stdout(io.StringIO()) as printed,
        ):
            main(str(PHOTOS / "obama2.jpg"), "Ana Voss speaks.")
            lines = [line.split("\t") for line in printed.getvalue().splitlines()]
            self.assertEqual(
                [(name, Path(crop).read_bytes()[:2]) for name, _, crop in lines], [("Ana Voss", b"\xff\xd8")] * 2
            )

    def test_json_goes_in_and_files_come_out(self) -> None:
        photo = (PHOTOS / "biden.jpg").read_bytes()
        body = StoryJson(id="wire/1", image_base64=base64.b64encode(photo).decode(), names=["Bo Lind"])
        story = checked(post_story.sync(client=CLIENT, body=body))
        self.assertEqual([link.name for link in story.links], ["Bo Lind"])
        self.assertIn(story, checked(list_stories.sync(client=CLIENT)).items)
        self.assertEqual(checked(get_story_image.sync(story.id, client=CLIENT)).payload.read(), photo)
        self.assertIn(b"<x:xmpmeta", checked(get_story_sidecar.sync(story.id, client=CLIENT)).payload.read())

    def test_rejection_reports_its_cause(self) -> None:
        with self.assertRaisesRegex(RuntimeError, "not an image"):
            post(CLIENT, Path(__file__), "Ana Voss speaks.")
