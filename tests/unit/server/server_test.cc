#include <gtest/gtest.h>

#include "base/base64.h"
#include "server/availability.h"
#include "server/crypto.h"
#include "server/endpoint.h"
#include "server/logins.h"
#include "server/scram.h"

namespace varve::server {
namespace {

TEST(Endpoint, OnlyLoopbackGoesWithoutTls) {
  for (const char* address : {"5432", ":5432", "localhost:1", "127.8.9.1:0", "[::1]:65535"}) {
    EXPECT_FALSE(Endpoint::parse(address, {}).value().requires_tls) << address;
  }
  for (const char* address : {"0.0.0.0:1", "[::]:1", "192.0.2.1:1", "127.0.0.1.example:1", "0:1"}) {
    EXPECT_EQ(Endpoint::parse(address, {}).error().code, "tls-required") << address;
    EXPECT_TRUE(Endpoint::parse(address, {"cert", "key"}).value().requires_tls) << address;
  }
}

TEST(Endpoint, MalformedAddressIsRefused) {
  for (const char* address : {"", "host", "host:", "host:65536", "host:-1", "::1:5432", "[]:1"}) {
    EXPECT_EQ(Endpoint::parse(address, {}).error().code, "bad-address") << address;
  }
}

// The exchange in section 3 of RFC 7677.
constexpr std::string_view kFirst = "n,,n=user,r=rOprNGfwEbeRWgbNEkqO";
constexpr std::string_view kLast =
    "c=biws,r=rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0,"
    "p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=";

Scram exchange(std::string_view password, std::string binding = "") {
  return {Verifier::of(password, *from_base64("W22ZaJ0SNY7soEsUEjb6gQ==")),
          "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0", std::move(binding)};
}

TEST(Scram, TakesOnlyTheRightPassword) {
  Scram right = exchange("pencil"), wrong = exchange("pen");
  EXPECT_FALSE(right.verify(kLast));
  ASSERT_TRUE(right.challenge(Scram::kPlain, kFirst) && wrong.challenge(Scram::kPlain, kFirst));
  EXPECT_EQ(right.verify(kLast), "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
  EXPECT_FALSE(wrong.verify(kLast));
}

TEST(Scram, RemovedOfferToBindIsNoticed) {
  EXPECT_TRUE(exchange("pencil").challenge(Scram::kPlain, "y,,n=,r=abc"));
  EXPECT_FALSE(exchange("pencil", "hash").challenge(Scram::kPlain, "y,,n=,r=abc"));
}

TEST(Logins, LockoutIsForOneUserAndAddressAndPasses) {
  Instant now = 0;
  Logins logins([&] { return now; });
  const config::Serve limits{.max_login_attempts = 2};
  const Caller ana{"ana", "127.0.0.1"};
  for (int i = 0; i < 2; ++i) {
    EXPECT_EQ(logins.judge(limits, ana, false).error().code, "login-failed");
  }
  EXPECT_EQ(logins.judge(limits, ana, true).error().code, "locked-out");
  EXPECT_TRUE(logins.judge(limits, {"ana", "127.0.0.2"}, true));
  EXPECT_TRUE(logins.judge(limits, {"bo", "127.0.0.1"}, true));
  now += limits.lockout;
  EXPECT_TRUE(logins.judge(limits, ana, true));
}

Uptime up(int from, int to, bool stopped) { return {from * kHour, to * kHour, kSecond, stopped}; }

TEST(Availability, AnHourInAYearIsFourNines) {
  const auto year = measure({up(0, 10, false), up(11, 8760, true)}, 0, 8760 * kHour, kForever);
  EXPECT_NEAR(year->share(), 0.9999, 0.00005);
  EXPECT_EQ(nines(0.9999), 4);
  EXPECT_EQ(nines(1), std::nullopt);
}

TEST(Availability, DownOnlyWhileNoServerIsUp) {
  const auto measured =
      measure({up(12, 20, false), up(2, 9, true), up(3, 4, false), up(5, 10, true)}, 0, 100 * kHour,
              24 * kHour);
  EXPECT_EQ(measured->period(), 22 * kHour);
  EXPECT_EQ(measured->outages,
            (std::vector<Outage>{{10 * kHour, 12 * kHour, true}, {20 * kHour, 24 * kHour, false}}));
}

TEST(Availability, ServerIsUpUntilItsBeatIsOverdue) {
  EXPECT_EQ(measure({up(0, 1, false)}, 0, kDay, kHour + 3 * kSecond)->down(), 0);
  EXPECT_EQ(measure({up(0, 1, false)}, 0, kDay, kHour + 4 * kSecond)->down(), 4 * kSecond);
}

}  // namespace
}  // namespace varve::server
