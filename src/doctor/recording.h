/* The full account of a recording: what it holds, what is wrong with it, and each remedy. */
#pragma once

#include "doctor/account.h"
#include "session/session.h"

/*
 * Reads an open session. Adds a bad row for damage, and for whatever a view would tell. Unless
 * `is_unabridged`, long lists end after their most important entries.
 */
MUST_CHECK struct wick_error *doctor_examine_recording(struct session *session, bool is_unabridged,
						       struct account *account);
