# SPDX-License-Identifier: GPL-3.0-or-later
"""The trigger's controls, and the commands that save samples."""

from collections.abc import Callable
from functools import partial

from ..feed import Capturing, Frame
from ..orders import CONDITIONS, Capture, Mask, Record
from .band import Band
from .commands import Command
from .fields import Choice, Duration, Section, Switch, duration, note
from .masks import OUTSIDE, misses
from .ordering import Ordering


def shortest_caught(frame: Frame) -> float:
    """The seconds of a signal that fill a whole segment, wherever they begin."""
    return (frame.settings.nfft + frame.settings.hop - 1) / frame.samp_rate


class TriggerPanel(Section):
    """`fields` holds a control for each field of `Trigger` that it names."""

    def __init__(self, ordering: Ordering, make_mask: Callable[[], Mask | None]) -> None:
        super().__init__("Trigger")
        self._ordering, self._make_mask = ordering, make_mask
        times = {name: Duration() for name in ("hold_off", "before", "after")}
        self.fields: dict[str, Choice | Switch | Duration] = {
            "condition": Choice({name: name.capitalize() for name in CONDITIONS}),
            "repeats": Switch("Repeat"),
            "saves": Switch("Save"),
            "freezes": Switch("Freeze"),
            **times,
        }
        self.state = note()
        self.arm = Command("Arm", "T", self._set_armed, checkable=True).action()
        self.capture = Command("Capture", "S", partial(ordering.send, Capture())).action()
        self.record = Command("Record", "R", self._set_recording, checkable=True).action()
        self._lay_out()
        for name, field in self.fields.items():
            field.chosen.connect(partial(ordering.choose_trigger, name))
        for field in times.values():
            field.refused.connect(self.said)

    def show_state(self, state: Capturing, frame: Frame | None, why_not: str) -> None:
        self.body.setEnabled(not why_not)
        for action in (self.arm, self.capture, self.record):
            action.set_refusal(why_not)
        self.arm.setChecked(state.armed)
        self.record.setChecked(state.recording is not None)
        if why_not:
            self.state.setText(why_not)
            return
        trigger = self._ordering.feed.trigger()
        for name, field in self.fields.items():
            field.show_value(getattr(trigger, name))
        lines = [f"{'Armed' if state.armed else 'Not armed'}. Firings: {state.firings}"]
        if frame:
            lines.append(f"Catches {duration(shortest_caught(frame), 4)} or longer")
            if trigger.mask and misses(trigger.mask, Band.of(frame)):
                lines.append(OUTSIDE)
        self.state.setText("\n".join(lines))

    def _set_armed(self) -> None:
        """With no mask, arming builds one."""
        if not self.arm.isChecked():
            self._ordering.set_trigger(armed=False)
        elif mask := self._ordering.feed.trigger().mask or self._make_mask():
            self._ordering.set_trigger(mask=mask, armed=True)
            self.unfold()
            self._warn_if_ended()
        else:
            self.arm.setChecked(False)

    def _set_recording(self) -> None:
        self._ordering.send(Record(self.record.isChecked()))
        if self.record.isChecked():
            self._warn_if_ended()

    def _warn_if_ended(self) -> None:
        if (status := self._ordering.feed.status()).ended:
            advice = "; Position or Loop plays it again" if status.duration else ""
            self.said.emit(f"The stream has ended{advice}")

    def _lay_out(self) -> None:
        form, fields = self.form, self.fields
        form.field("Condition", fields["condition"], "A signal enters the mask or leaves")
        form.field(
            "Hold-off", fields["hold_off"], "From one firing to the next, if it repeats"
        )
        form.field("Before", fields["before"], "Captured before a firing, or the key")
        form.field("After", fields["after"], "Captured after it")
        fields["repeats"].setToolTip("Stay armed after a firing")
        fields["saves"].setToolTip("Save each firing's samples as SigMF")
        fields["freezes"].setToolTip("Pause the view on each capture")
        form.row(fields["repeats"], fields["saves"], fields["freezes"])
        form.addRow(self.state)
