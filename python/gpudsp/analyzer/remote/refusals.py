# SPDX-License-Identifier: GPL-3.0-or-later
"""Which orders a server takes from a viewer. Both ends ask."""

from ..feed import Settings
from ..limits import check_order
from ..orders import Listen, Look, Order, Storage

NO_CONTROL = "The server takes no changes, as it was started without --control"


def refusal_of(order: Order, takes_changes: bool, settings: Settings) -> str:
    """Why it is refused; empty if it is not."""
    if isinstance(order, Storage):
        return "A server's folder and buffer are set on its own command line"
    if isinstance(order, Listen):
        return "A server sends no sound; to listen, run 'gpudsp view' beside the radio"
    if not (takes_changes or isinstance(order, Look)):
        return NO_CONTROL
    try:
        check_order(order, settings)
    except ValueError as error:
        return str(error)
    return ""
