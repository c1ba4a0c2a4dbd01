"""The operations on sessions that the API offers."""

from collections.abc import Mapping
from functools import partial

from hyst.conditions import Conditions
from hyst.registry.resolver import ModelResolver
from hyst.scheduler import InferenceScheduler
from hyst.sessions.edits import plan_edit, plan_undo
from hyst.sessions.history import EncodedResponse, encode_answer, read_history_page
from hyst.sessions.keys import SessionKey
from hyst.sessions.model_selection import run_with_session_model
from hyst.sessions.records import SNAPSHOT_FIELD, Snapshot
from hyst.sessions.transactions import SessionUpdate, TransactionRunner
from hyst.sessions.turns import TurnCommand, TurnPlanner
from hyst.sessions.view import SessionView
from hyst_models.dialogue.turn import Turn


class SessionService:
    def __init__(self, transactions: TransactionRunner, models: ModelResolver) -> None:
        self._transactions = transactions
        self._models = models
        self._scheduler = InferenceScheduler()
        self._turn_planner = TurnPlanner(self._scheduler)

    async def track_turn(
        self,
        key: SessionKey,
        turn: Turn,
        conditions: Conditions,
        model_name: str | None = None,
        is_dry_run: bool = False,
    ) -> EncodedResponse:
        command = TurnCommand(turn, model_name, *conditions.key_digests[:1])

        async def plan_update(view: SessionView) -> SessionUpdate:
            default_name = self._models.registry.default_name
            old = view.snapshot if view.revision else Snapshot(default_name, "", False)
            plan_turn = partial(self._turn_planner.plan_turn, view, old, command)
            return await run_with_session_model(self._models, view, old, model_name, plan_turn)

        if is_dry_run:
            return await self._transactions.preview_write(key, conditions, plan_update)
        return await self._transactions.apply_write(key, conditions, plan_update)

    async def edit_state(
        self, key: SessionKey, changes: Mapping[str, str | None], conditions: Conditions
    ) -> EncodedResponse:
        async def plan_update(view: SessionView) -> SessionUpdate:
            operation = partial(plan_edit, view, changes)
            return await run_with_session_model(self._models, view, view.snapshot, None, operation)

        return await self._transactions.apply_write(key, conditions, plan_update)

    async def undo_turn(self, key: SessionKey, conditions: Conditions) -> EncodedResponse:
        return await self._transactions.apply_write(key, conditions, plan_undo)

    async def delete_session(self, key: SessionKey, conditions: Conditions) -> EncodedResponse:
        return await self._transactions.delete_session(key, conditions)

    async def get_belief(self, key: SessionKey) -> EncodedResponse:
        view = await SessionView.open(self._transactions.store, key, [SNAPSHOT_FIELD])
        return encode_answer(key, view.revision, view.snapshot)

    async def get_history(self, key: SessionKey, offset: int, limit: int) -> EncodedResponse:
        return await read_history_page(
            self._transactions.store, self._scheduler, key, offset, limit
        )
