-- Keeps each source's state in `b:cuhip_status`.

local M = {}

---@class cuhip.Status
---@field uri string
---@field state 'compiling'|'ready'|'stale'|'failed'|'off'
---@field text string
---@field detail string

---@param status cuhip.Status
---@param client_id integer
function M.receive(status, client_id)
  local buffer = require('cuhip.server').buffer_of(status.uri)
  local client = vim.lsp.get_client_by_id(client_id)
  if not buffer or not client then
    return
  end
  local is_first = vim.b[buffer].cuhip_status == nil
  vim.b[buffer].cuhip_status = status
  if is_first then
    require('cuhip.hints').apply(client, buffer)
    require('cuhip.lenses').refresh(nil, client_id)
  end
  require('cuhip.hover').refresh(buffer)
  vim.api.nvim_exec_autocmds('User', { pattern = 'CuhipStatus', data = status, modeline = false })
  vim.cmd.redrawstatus({ bang = true })
end

---Forgets what a server that has ended said.
function M.forget()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if not require('cuhip.server').client_of(buffer) then
      vim.b[buffer].cuhip_status = nil
      require('cuhip.lenses').clear(buffer)
    end
  end
end

return M
