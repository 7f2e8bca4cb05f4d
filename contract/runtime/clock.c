/* A clock that starts at noon on 1 January 2024 and gains a millisecond whenever it is read, so that a wait
 * ends. */
#include "runtime.h"

#ifdef MEMCONTRACT_SCRIPTS
enum { seconds_in_day = 86400, days_in_400_years = 146097, days_from_march_0000 = 719468 };

/* The members that all C libraries begin it with. */
struct calendar {
  int second, minute, hour, day, month, year, day_of_week, day_of_year, is_summer;
};

static long long read_milliseconds(void) {
  static long long now = 1704110400000LL;
  return now++;
}

/* C libraries differ, also on one target. */
static size_t time_bytes(void) {
  const int in_timeval = memcontract_offset("timeval.tv_usec");
  const int in_timespec = memcontract_offset("timespec.tv_nsec");
#ifdef __linux__
  const size_t usual = sizeof(long);
#else
  const size_t usual = sizeof(long long);
#endif
  return in_timeval > 0 ? (size_t)in_timeval : in_timespec > 0 ? (size_t)in_timespec : usual;
}

static void write_time(void* to, long per_millisecond) {
  const long long now = read_milliseconds();
  const long long seconds = now / 1000;
  memmove(to, &seconds, time_bytes());
  if (per_millisecond != 0) *(long*)((char*)to + time_bytes()) = (long)(now % 1000) * per_millisecond;
}

int gettimeofday(void* to, void* zone) {
  (void)zone;
  write_time(to, 1000);
  return 0;
}

int clock_gettime(int clock, void* to) {
  (void)clock;
  write_time(to, 1000000);
  return 0;
}

long long time(void* to) {
  if (to) write_time(to, 0);
  return read_milliseconds() / 1000;
}

double difftime(long long later, long long earlier) {
  return time_bytes() == sizeof(int) ? (double)(int)later - (int)earlier : (double)(later - earlier);
}

static long long floor_divide(long long a, long long b) {
  return a / b - (a % b < 0);
}

/* Years are counted from March, so that a leap day comes last. `month` is from 0. */
static long long days_until(long long year, long long month) {
  year += floor_divide(month - 2, 12);
  month -= 2 + 12 * floor_divide(month - 2, 12);
  return 365 * year + floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400) +
         (153 * month + 2) / 5 - days_from_march_0000;
}

static struct calendar* to_calendar(long long seconds, struct calendar* date) {
  const long long days = floor_divide(seconds, seconds_in_day);
  const int in_day = (int)(seconds - days * seconds_in_day);
  long long year = 1971 + floor_divide(days * 400, days_in_400_years);
  while (days_until(year, 0) > days) year--;
  int month = 11;
  while (days_until(year, month) > days) month--;
  *date = (struct calendar){.second = in_day % 60,
                            .minute = in_day / 60 % 60,
                            .hour = in_day / 3600,
                            .day = (int)(days - days_until(year, month)) + 1,
                            .month = month,
                            .year = (int)(year - 1900),
                            .day_of_week = (int)(days + 4 - 7 * floor_divide(days + 4, 7)),
                            .day_of_year = (int)(days - days_until(year, 0))};
  const int zone = memcontract_offset("tm.tm_gmtoff");
  if (zone > 0) *(long*)((char*)date + zone) = 0;
  return date;
}

struct calendar* gmtime_r(const void* when, struct calendar* date) {
  return to_calendar(time_bytes() == sizeof(int) ? *(const int*)when : *(const long long*)when, date);
}

struct calendar* gmtime(const void* when) {
  static struct calendar date[2]; /* with room for a library's further members */
  return gmtime_r(when, date);
}

struct calendar* localtime_r(const void* when, struct calendar* date) __attribute__((alias("gmtime_r")));
struct calendar* localtime(const void* when) __attribute__((alias("gmtime")));

long long mktime(struct calendar* date) {
  const long long days = days_until(1900LL + date->year, date->month) + date->day - 1;
  const long long seconds = days * seconds_in_day + 3600LL * date->hour + 60LL * date->minute + date->second;
  to_calendar(seconds, date);
  return seconds;
}
#endif
