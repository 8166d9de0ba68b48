"""A draft that is open in a browser."""

from tests.support.servers import until


def panel(page):
    return page.get_by_role("complementary", name="Properties")


class Draft:
    def __init__(self, page, server, type, content):
        made = server.api.post("/models", json={"type": type, "name": type, "content": content.decode()})
        assert made.status_code == 201, made.text
        self.page, self.server, self.id = page, server, made.json()["id"]
        self.open()

    def open(self):
        self.page.goto(f"{self.server.url}/models/{self.id}")

    def library(self):
        return self.server.api.get("/models").json()["results"]

    def content(self):
        return self.server.api.get(f"/models/{self.id}").json()["content"]

    def having(self, words, times=None):
        """The content, once the server's has `words`."""

        def reached():
            # Playwright serves a test's routes only while it is being called.
            self.page.evaluate("null")
            count = self.content().count(words)
            return count if times is None else count == times

        until(reached, f"the draft to have {words}")
        return self.content()
