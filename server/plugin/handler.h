/* Runs a module's command, and sees to it that the client gets exactly one whole reply. */
#pragma once

#include "plugin/plugin.h"

/* The handler of every module's rows. A row's variant is its plugin's place in the list. */
enum status handler_run(struct call *call);

/* Fills in the functions by which a command answers. */
void handler_offer(struct ebm *api);
