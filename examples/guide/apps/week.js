// Sets an alarm for each working day.
var days = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"].map(function (name, number) {
  return { name: name, day: number, hour: 7, minute: 30, tone: "bells" };
});
days.forEach(function (day) {
  setAlarm(((day.day * 24 + day.hour) * 60 + day.minute) * 60, day.name);
});
days.length;
