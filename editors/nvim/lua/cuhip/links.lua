-- Highlights a source line and its instructions, from whichever side the cursor is on.

local server = require('cuhip.server')

local M = {}

local namespace = vim.api.nvim_create_namespace('cuhip.links')
local newest = 0

---@type integer[]
local marked_buffers = {}

---The windows of this tab page that show a listing or a diff.
---@return integer[]
function M.assembly_windows()
  return vim.tbl_filter(function(window)
    return vim.startswith(vim.api.nvim_buf_get_name(vim.api.nvim_win_get_buf(window)), 'cuhip://')
  end, vim.api.nvim_tabpage_list_wins(0))
end

---Scrolls a buffer's windows to the nearest of some lines, unless they show one already. An inlined
---function has many copies, and the reader stays in the one that they are in.
---@param buffer integer
---@param lines integer[] from 0
function M.reveal(buffer, lines)
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    vim.api.nvim_win_call(window, function()
      local top, bottom = vim.fn.line('w0'), vim.fn.line('w$')
      local line, least = top, math.huge
      for _, index in ipairs(lines) do
        local distance = math.max(top - (index + 1), index + 1 - bottom, 0)
        if distance < least then
          line, least = index + 1, distance
        end
      end
      if line < top or line > bottom then
        local topline = math.max(1, line - math.floor(vim.fn.winheight(0) / 3))
        vim.fn.winrestview({ topline = topline, lnum = line })
      end
    end)
  end
end

---@param documents { uri: string, lines: integer[] }[]
---@param scrolls? boolean
local function draw(documents, scrolls)
  for _, buffer in ipairs(vim.tbl_filter(vim.api.nvim_buf_is_loaded, marked_buffers)) do
    vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  end
  marked_buffers = {}
  vim.api.nvim_set_hl(0, 'CuhipLinkedLine', { link = 'Visual', default = true })
  for _, document in ipairs(documents) do
    local buffer = server.buffer_of(document.uri)
    if buffer and document.lines[1] then
      table.insert(marked_buffers, buffer)
      for _, line in ipairs(document.lines) do
        local mark = { line_hl_group = 'CuhipLinkedLine', strict = false }
        vim.api.nvim_buf_set_extmark(buffer, namespace, line, 0, mark)
      end
      if scrolls and buffer ~= vim.api.nvim_get_current_buf() then
        M.reveal(buffer, document.lines)
      end
    end
  end
end

---@param scrolls? boolean whether the other windows move to their highlights
function M.update(scrolls)
  newest = newest + 1
  local turn = newest
  local client = server.client_of(0)
  -- The highlight would hide a selection.
  local is_selecting = vim.fn.mode():find('^[vV\22]')
  if not client or is_selecting or #M.assembly_windows() == 0 then
    return draw({})
  end
  ---@diagnostic disable-next-line: param-type-mismatch
  client:request('cuhip/linkedLines', server.cursor(client), function(_, documents)
    if turn == newest then
      draw(documents or {}, scrolls)
    end
  end, 0)
end

function M.follow_cursor()
  local events = { 'CursorMoved', 'CursorMovedI', 'WinEnter', 'WinClosed', 'ModeChanged' }
  vim.api.nvim_create_autocmd(events, {
    group = vim.api.nvim_create_augroup('cuhip.links', {}),
    -- A window that is closing is still listed until the event is over.
    callback = vim.schedule_wrap(function(event)
      M.update(vim.startswith(event.event, 'CursorMoved'))
    end),
  })
end

return M
