// A new form starts on the reader's own clocks.
const field = document.querySelector("[data-new] [name=timezone]");
if (field) field.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
