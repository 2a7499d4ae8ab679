/* Turns the host's events into changes of the tracker. */
#pragma once

void events_start(void);

/* To be called on the first turn of the loop, when the host has loaded its files. */
void events_begin_serving(void);
