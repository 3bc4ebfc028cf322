-- A second Neovim that the tests type into. It runs its own main loop and draws its own screen,
-- which a script inside it would not see.

local M = {}

-- A loaded machine can take this long over one compile.
local patience_ms = tonumber(vim.env.CUHIP_TEST_PATIENCE_MS) or 180000

local channel = 0
local passed, failed = 0, 0

---Starts Neovim in `folder`, with the plugin and with throw-away XDG folders.
function M.start(folder, plugin)
  local env = {}
  for _, kind in ipairs({ 'CONFIG', 'DATA', 'STATE', 'CACHE' }) do
    env['XDG_' .. kind .. '_HOME'] = vim.fn.tempname()
  end
  local command = { vim.v.progpath, '--embed', '--headless', '--clean', '-n' }
  vim.list_extend(command, { '--cmd', 'set columns=200 lines=60' })
  vim.list_extend(command, { '--cmd', ('lua vim.opt.rtp:prepend(%q)'):format(plugin) })
  channel = vim.fn.jobstart(command, { rpc = true, cwd = folder, env = env })
  M.call(function()
    vim.g.errors = {}
    ---@diagnostic disable-next-line: duplicate-set-field
    vim.notify = function(message, level)
      if (level or 0) >= vim.log.levels.WARN then
        vim.g.errors = vim.list_extend(vim.g.errors, { message })
      end
      vim.g.notice = message
    end
    -- The built-in prompts would block our requests. These answer later, as a picker's do.
    ---@diagnostic disable-next-line: duplicate-set-field
    vim.ui.select = function(items, options, answer)
      local labels = vim.tbl_map(options.format_item or tostring, items)
      vim.g.question = {
        labels = labels,
        answer = function(index)
          answer(items[index], index)
        end,
      }
    end
    ---@diagnostic disable-next-line: duplicate-set-field
    vim.ui.input = function(options, answer)
      vim.g.question = { labels = { options.prompt }, answer = answer }
    end
  end)
end

---Runs a function in the editor. It can use its arguments, but no variable around it.
---@return any
function M.call(body, ...)
  local run = 'return loadstring((...))(select(2, ...))'
  local result = vim.rpcrequest(channel, 'nvim_exec_lua', run, { string.dump(body), ... })
  return result ~= vim.NIL and result or nil
end

function M.type(keys)
  vim.rpcrequest(channel, 'nvim_input', keys)
end

function M.command(line)
  M.type(':' .. line:gsub('<', '<lt>') .. '<CR>')
end

---Puts the cursor at the start of the first `text` in the current window.
function M.go_to(text)
  M.command(("call cursor(1, 1) | call search('\\V%s', 'c')"):format(text))
  M.expect('the cursor', function()
    return M.call(function()
      return vim.fn.getline('.'):sub(vim.fn.col('.'))
    end)
  end, '^' .. vim.pesc(text))
end

---Waits until the text that `read` returns matches every pattern, and returns it.
function M.expect(what, read, ...)
  local patterns, text = { ... }, ''
  local deadline = vim.uv.hrtime() + patience_ms * 1e6
  repeat
    text = read() or ''
    if vim.iter(patterns):all(function(pattern)
      return text:find(pattern) ~= nil
    end) then
      return text
    end
    vim.wait(50)
  until vim.uv.hrtime() > deadline
  error(('%s does not match %s:\n%s'):format(what, vim.inspect(patterns), text), 2)
end

---The text of the visible buffer whose name matches, or of the current one.
function M.text(pattern)
  return M.call(function(name)
    for _, window in ipairs(name and vim.api.nvim_list_wins() or { 0 }) do
      local buffer = vim.api.nvim_win_get_buf(window)
      if vim.api.nvim_buf_get_name(buffer):find(name or '') then
        return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), '\n')
      end
    end
  end, pattern or false)
end

function M.screen()
  return M.call(function()
    vim.cmd.redraw()
    local rows = {}
    for row = 1, vim.o.lines do
      local cells = {}
      for column = 1, vim.o.columns do
        cells[column] = vim.fn.screenstring(row, column)
      end
      rows[row] = table.concat(cells):gsub('%s+$', '')
    end
    return table.concat(rows, '\n')
  end)
end

---The colour that the first `word` on the screen is drawn in, as six hexadecimal digits.
function M.colour_of(word)
  return M.call(function(wanted)
    vim.cmd.redraw()
    -- Grid 1 is the screen, and each floating window has a later one of its own.
    for grid = 1, 1000 do
      local row = 0
      local exists = pcall(vim.api.nvim__inspect_cell, grid, 0, 0)
      while exists and vim.api.nvim__inspect_cell(grid, row, 0)[1] do
        local line, cell = '', vim.api.nvim__inspect_cell(grid, row, 0)
        while cell[1] do
          line = line .. (#cell[1] == 1 and cell[1] or '?')
          if vim.endswith(line, wanted) then
            return ('%06x'):format(
              vim.api.nvim__inspect_cell(grid, row, #line - #wanted)[2].foreground or 0
            )
          end
          cell = vim.api.nvim__inspect_cell(grid, row, #line)
        end
        row = row + 1
      end
    end
  end, word)
end

---Presses K until the hover matches. A hover never waits for a compile, so an early one lacks it.
function M.expect_hover(...)
  -- With no server attached, K would open a manual page.
  M.expect('the mapping of K', function()
    return M.call(function()
      return #vim.lsp.get_clients({ bufnr = 0 }) > 0 and vim.fn.maparg('K', 'n') or ''
    end)
  end, '.')
  return M.expect('the hover', function()
    M.close_hover()
    M.type('K')
    local text
    vim.wait(15000, function()
      text = M.call(function()
        local window = vim.b.lsp_floating_preview
        local buffer = window and vim.api.nvim_win_is_valid(window) and vim.fn.winbufnr(window)
        return buffer and table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), '\n')
      end)
      return text and true or false
    end, 100)
    return text
  end, ...)
end

function M.close_hover()
  M.call(function()
    for _, window in ipairs(vim.api.nvim_list_wins()) do
      if vim.api.nvim_win_get_config(window).relative ~= '' then
        vim.api.nvim_win_close(window, true)
      end
    end
  end)
end

---Waits for a question with a label that matches, and gives `reply`, or else picks that label.
function M.answer(pattern, reply)
  M.expect('the question', function()
    return M.call(function()
      return vim.g.question and table.concat(vim.g.question.labels, '\n')
    end)
  end, pattern)
  M.call(function(wanted, text)
    local question = vim.g.question
    vim.g.question = nil
    for index, label in ipairs(question.labels) do
      if label:find(wanted) then
        return question.answer(text or index)
      end
    end
  end, pattern, reply or false)
end

---Waits until the current buffer's diagnostics match. Each is a line: `path:line rule message`.
function M.expect_diagnostics(...)
  return M.expect('the diagnostics', function()
    return M.call(function()
      local function describe(found)
        local path = vim.api.nvim_buf_get_name(0)
        return ('%s:%d %s %s'):format(path, found.lnum + 1, found.code, found.message)
      end
      return table.concat(vim.tbl_map(describe, vim.diagnostic.get(0)), '\n')
    end)
  end, ...)
end

---Waits until the last message matches.
function M.expect_notice(...)
  return M.expect('the notice', function()
    return M.call(function()
      return vim.g.notice
    end)
  end, ...)
end

---The errors that the user has been shown since the last call.
function M.take_errors()
  return M.call(function()
    local errors = table.concat(vim.g.errors, '\n') .. vim.v.errmsg
    vim.g.errors, vim.v.errmsg = {}, ''
    return errors
  end)
end

---Runs one step. Each builds on the last, so the first failure ends the session.
function M.test(name, body)
  if failed > 0 then
    return
  end
  local is_ok, failure = pcall(body)
  local errors = M.take_errors()
  if is_ok and errors == '' then
    passed = passed + 1
    io.write('ok      ', name, '\n')
    M.close_hover()
  else
    failed = failed + 1
    io.write('FAILED  ', name, '\n', failure or '', '\n', errors, '\n', M.screen(), '\n')
  end
  io.flush()
end

function M.finish()
  vim.rpcnotify(channel, 'nvim_command', 'qall!')
  vim.fn.jobwait({ channel }, 10000)
  io.write(('neovim: %d passed, %d failed\n'):format(passed, failed))
  vim.cmd.cquit({ count = failed })
end

return M
