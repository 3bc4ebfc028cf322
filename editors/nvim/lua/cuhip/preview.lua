-- The tab that shows a port of the workspace before it is applied. It opens as soon as the port is
-- asked for, so that it never takes the focus from someone who is typing.

local M = {}

---The preview's buffer. There is one at most.
---@type integer?
local current

---Tells the server the user's choice. It is set while the server waits for that.
---@type fun(is_accepted: boolean)?
local answer

---@param is_accepted boolean
local function decide(is_accepted)
  local waiting = answer
  answer = nil
  if waiting then
    waiting(is_accepted)
  end
end

---Shows the keys over each window of the preview.
---@param buffer integer
---@param keys string
local function announce(buffer, keys)
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    vim.wo[window][0].winbar = ' cuhip: port to HIP    ' .. keys
  end
end

---@param stop fun() stops the server's work, if the preview is closed before that is done
---@return integer
function M.open(stop)
  local buffer = vim.api.nvim_create_buf(false, true)
  current = buffer
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].modeline = false
  vim.cmd('tab sbuffer ' .. buffer)
  vim.bo[buffer].filetype = 'diff'
  M.write(buffer, { 'Porting the workspace…' })
  announce(buffer, 'q cancels')

  local function map(keys, description, action)
    vim.keymap.set('n', keys, action, { buffer = buffer, nowait = true, desc = description })
  end
  map('q', 'Cancel the port', M.close)
  map('a', 'Apply the port', function()
    if answer then
      decide(true)
      M.close()
    end
  end)
  for keys, flags in pairs({ [']]'] = 'W', ['[['] = 'bW' }) do
    map(keys, 'Go to another file', function()
      vim.fn.search([[^--- .*\n+++ ]], flags)
      vim.cmd('normal! zt')
    end)
  end
  vim.api.nvim_create_autocmd('BufWipeout', {
    buffer = buffer,
    callback = function()
      current = nil
      stop()
      decide(false)
    end,
  })
  return buffer
end

---@param buffer? integer
---@param lines string[]
function M.write(buffer, lines)
  if buffer and buffer == current then
    vim.bo[buffer].modifiable = true
    vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
    vim.bo[buffer].modifiable = false
  end
end

---@param only? integer closes the preview only if it is this buffer
function M.close(only)
  if current and current == (only or current) then
    vim.api.nvim_buf_delete(current, { force = true })
  end
end

---Answers `cuhip/previewPort`.
---@param port { summary: string[], diff: string }
---@return boolean
function M.show(port)
  if not current or answer then
    return false
  end
  M.write(current, vim.split(table.concat(port.summary, '\n') .. '\n\n' .. port.diff, '\n'))
  announce(current, 'a applies    q cancels    ]] and [[ move by file')
  return require('cuhip.prompts').await(function(resume)
    answer = resume
  end) == true
end

return M
