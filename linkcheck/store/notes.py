"""Sentences about a run as a whole, such as what slowed it or what was left out of it."""

from linkcheck.store.database import Store


def set_note(store: Store, run_id: int, topic: str, text: str) -> None:
    """It replaces the run's earlier note on the topic."""
    store.execute(
        "INSERT INTO run_notes SELECT id, ?, ? FROM runs WHERE id = ? ON CONFLICT DO UPDATE SET text = excluded.text",
        (topic, text, run_id),
    )


def notes_of(store: Store, run_id: int) -> list[str]:
    return [text for _, text in notes_with_topics(store, run_id)]


def notes_with_topics(store: Store, run_id: int) -> list[tuple[str, str]]:
    return store.execute("SELECT topic, text FROM run_notes WHERE run = ? ORDER BY rowid", (run_id,))
