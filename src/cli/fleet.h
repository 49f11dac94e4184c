/* The commands within fleet that have files of their own. */
#pragma once

#include "cli/command.h"

extern const struct command fleet_push_command, fleet_agent_command;
