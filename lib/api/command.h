/* The statements that change a session instead of returning rows. */
#pragma once

#include "api/session.h"
#include "sql/syntax.h"

/* Runs a command that statement_bind has checked. `sql` is its text. Fails in `cx`. */
void command_run(ws_session *session, Context *cx, const Command *command, Bytes sql);
