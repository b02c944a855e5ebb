-- Sends the lines of one file in turn: paths to GET, or bodies to POST to the URL's own path.
local requests, sent_count = {}, 0

function init(args)
  local form = { ["Content-Type"] = "application/x-www-form-urlencoded" }
  for line in io.lines(args[1]) do
    if args[2] == "POST" then
      table.insert(requests, wrk.format("POST", nil, form, line))
    else
      table.insert(requests, wrk.format("GET", line))
    end
  end
  print("ready")
  io.flush()
end

function request()
  sent_count = sent_count + 1
  return requests[(sent_count - 1) % #requests + 1]
end

function done(summary, latency)
  local errors = summary.errors
  -- No load lasts as long as the timeout, so wrk counts one only when the wall clock steps.
  local socket_error_count = errors.connect + errors.read + errors.write
  print(summary.requests, summary.duration, latency:percentile(99), socket_error_count, errors.status)
end
